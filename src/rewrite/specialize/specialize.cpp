#include "rewrite/specialize/specialize.h"

#include <algorithm>
#include <future>
#include <map>
#include <mutex>
#include <set>

#include "analysis/codes.h"
#include "check/mends.h"
#include "graph/value_names.h"
#include "options/gears.h"
#include "rewrite/loading/loadable.h"
#include "rewrite/simplify/command.h"
#include "rewrite/specialize/gear_switch.h"
#include "rewrite/specialize/unused_inputs.h"
#include "support/error.h"
#include "support/parallel.h"
#include "symbolic/parse.h"

namespace sw {
namespace {

/// A gear's size replaces the symbol's range, so it has to be held against that range first.
void check_range(const NamedSizes& gear, const Facts& facts) {
  for (const auto& [name, size] : gear.sizes) {
    const std::optional<SymbolId> symbol = facts.scope.find(name);
    if (!symbol || !facts.input(*symbol)) continue;  // The gear's own analysis lists the symbols that there are.
    const Bounds& range = facts.scope.symbol(*symbol).declared;
    if (!range.contains(size))
      throw JobError(format("{}: {} lies outside its range, {}", describe_gear(gear), name, to_string(range)));
  }
}

std::vector<Outcome> specialize_each(const Problem& problem, const std::vector<NamedSizes>& gears,
                                     const SimplifySettings& settings, const shapewright::SpecializeOptions& options,
                                     std::span<CacheInterface> interfaces) {
  std::vector<std::packaged_task<Outcome()>> tasks;
  tasks.reserve(gears.size());
  for (size_t i = 0; i < gears.size(); ++i)
    tasks.emplace_back([&, i] {
      Analyses own;
      Outcome gear = options.fixed_cache ? with_fixed_cache(problem, gears[i], settings, interfaces[i])
                                         : simplify(at_sizes(problem, gears[i]), settings, own);
      return options.drop_unused_inputs && !gear.failed() ? without_unused_inputs(std::move(gear)) : gear;
    });
  std::mutex telling;
  size_t done = 0;
  if (options.progress) options.progress(done, tasks.size());
  in_parallel(tasks.size(), options.jobs, [&](size_t index) {
    tasks[index]();
    const std::scoped_lock lock(telling);
    if (options.progress) options.progress(++done, tasks.size());
  });
  std::vector<Outcome> outcomes;
  outcomes.reserve(tasks.size());
  for (auto& task : tasks) outcomes.push_back(task.get_future().get());
  return outcomes;
}

/// In words, each size that a gear's model still varies in.
std::vector<std::string> still_dynamic(const Outcome& gear) {
  const Model& model = *gear.analysis->model;
  const Facts& facts = gear.analysis->facts;
  std::vector<std::string> found;
  std::set<SymbolId> symbols;
  for (const ValueId value : facts.tensors.ids()) {
    const Tensor& fact = facts[value];
    if (!fact.reached || !model[value].graph || fact.contents) continue;
    if (!fact.ranked() && (!model[value].producer || fact.cause == model[value].producer))
      found.push_back(format("the rank of {}", quote(model[value].name)));
    if (fact.ranked())
      for (const Expr size : fact.sizes()) symbols.insert(size.symbols().begin(), size.symbols().end());
  }
  for (const SymbolId symbol : symbols) {
    const NodeId origin = facts.origin(symbol);
    found.push_back(format("{} ({})", facts.scope.symbol(symbol).name,
                           origin ? "from " + describe(model, origin) : "not in the gear"));
  }
  return found;
}

/// Copies a gear's messages to the whole, whose model does not have the gear's nodes.
void relay_messages(const NamedSizes& gear, const Outcome& from, Outcome& to) {
  for (const Diagnostic& each : from.diagnostics) {
    if (each.code != Code::UnusedInput && each.code != Code::FoldLimit && each.code != Code::FoldBudget) continue;
    const bool can_drop = each.code == Code::UnusedInput && each.severity == Severity::Warning;
    const std::string_view remedy = can_drop ? "; see --drop-unused-inputs" : "";
    to.diagnostics.push_back({{each.severity, each.code, {}, format("{}: {}{}", gear.label, each.message, remedy)}});
  }
  constexpr size_t kMaxNamed = 6;
  if (const std::vector<std::string> dynamic = still_dynamic(from); !dynamic.empty())
    to.diagnostics.push_back({{.code = Code::StillDynamic,
                               .message = format("{} stays dynamic in {}", gear.label, some_of(dynamic, kMaxNamed))}});
}

/// The solver gets no range out of a choice among gears, and would doubt the nodes at size 0.
Problem within_hull(Problem problem, const std::vector<NamedSizes>& gears) {
  std::map<std::string, Ints> sizes;
  for (const NamedSizes& gear : gears)
    for (const auto& [symbol, size] : gear.sizes) sizes[symbol].push_back(size);
  for (const auto& [symbol, all] : sizes)
    if (all.size() == gears.size() && is_symbol_name(symbol))
      problem.premises.conditions.push_back(
          Formula::parse(format("{} <= {} <= {}", std::ranges::min(all), symbol, std::ranges::max(all))));
  return at_any_of(std::move(problem), gears);
}

SharedAnalysis joined(const Problem& problem, const std::vector<NamedSizes>& sizes,
                      const std::vector<Outcome>& outcomes, Analyses& analyses) {
  std::vector<Gear> gears;
  gears.reserve(outcomes.size());
  for (const Outcome& outcome : outcomes) gears.push_back({outcome.analysis->model, &outcome.analysis->facts});
  SharedAnalysis basis = outcomes[0].analysis;
  // ATC's flags have narrowed the premises to their gears already.
  if (gears.size() > 1) basis = analyses.for_rewriting(problem.gears.empty() ? within_hull(problem, sizes) : problem);
  const std::shared_ptr<Model> model =
      gears.size() > 1 ? join_gears(*basis->model, basis->facts, gears) : std::make_shared<Model>(*basis->model);
  record_gears(*model, *analyses.for_rewriting(problem), gears);
  return loadable(analyses.of(basis->with_model(model)));
}

}  // namespace

Specialization specialize(Problem problem, const std::vector<NamedSizes>& gears, const SimplifySettings& settings,
                          const shapewright::SpecializeOptions& options, Analyses& analyses) {
  if (options.single_file && (options.fixed_cache || options.drop_unused_inputs))
    throw InputError(format("--single-file keeps the inputs and outputs of the original, so it cannot go with {}",
                            options.fixed_cache ? "--fixed-cache" : "--drop-unused-inputs"));
  problem = for_rewriting(std::move(problem));
  const SharedAnalysis original = analyses.for_rewriting(problem);
  for (const NamedSizes& gear : gears) check_range(gear, original->facts);

  std::vector<CacheInterface> interfaces(gears.size());
  std::vector<Outcome> outcomes = specialize_each(problem, gears, settings, options, interfaces);
  for (size_t i = 0; i < gears.size(); ++i) {
    if (!outcomes[i].failed()) continue;
    const std::optional<std::string> option = option_for_stale_name(*analyses.for_report(problem));
    for (Diagnostic& diagnostic : outcomes[i].diagnostics) {
      if (diagnostic.severity != Severity::Error) continue;
      diagnostic.notes.push_back(describe_gear(gears[i]) + " is refused");
      if (option && diagnostic.code != Code::CacheNotFixed) diagnostic.notes.push_back(*option);
    }
    return {std::move(outcomes[i])};
  }

  Outcome whole = outcome_of(options.single_file ? joined(problem, gears, outcomes, analyses) : original, analyses);
  for (size_t i = 0; i < gears.size(); ++i) relay_messages(gears[i], outcomes[i], whole);
  // Only some gears may need positions.
  const auto fullest = std::ranges::max_element(interfaces, {}, &CacheInterface::positions);
  return {std::move(whole), std::move(outcomes), options.fixed_cache ? std::optional(*fullest) : std::nullopt};
}

}  // namespace sw
