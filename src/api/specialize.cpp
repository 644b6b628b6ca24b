#include <algorithm>
#include <future>
#include <mutex>
#include <set>

#include "analysis/codes.h"
#include "api/loadable.h"
#include "api/rewriting.h"
#include "graph/value_names.h"
#include "options/premises.h"
#include "report/rewrites.h"
#include "rewrite/specialize/gear_switch.h"
#include "support/error.h"
#include "support/parallel.h"
#include "support/spelling.h"

namespace sw {
namespace {

/// Each gear's model is held in memory until all are known to be valid.
constexpr size_t kMaxListedGears = 1000;

NamedSizes parse_gear(const std::string& text, size_t index) {
  NamedSizes gear{format("gear {}", index), {}};
  for (const std::string& entry : split_list(text, ',')) {
    const size_t equals = entry.rfind('=');
    const std::string symbol(trim(std::string_view(entry).substr(0, equals)));
    const std::optional<int64_t> size =
        equals == std::string::npos ? std::nullopt : to_integer(trim(entry.substr(equals + 1)));
    if (!size || symbol.empty())
      throw InputError(format("--gear {}: expected SYMBOL=NUMBER, as in batch=4,seq=128", quote(entry)));
    if (std::ranges::count(gear.sizes, symbol, &std::pair<std::string, int64_t>::first) > 0)
      throw InputError(format("--gear {} gives {} twice", quote(text), quote(symbol)));
    gear.sizes.emplace_back(symbol, *size);
  }
  if (gear.sizes.empty()) throw InputError("--gear is empty: expected SYMBOL=NUMBER, as in batch=4,seq=128");
  return gear;
}

std::vector<NamedSizes> gears_of(const Problem& problem, const std::vector<std::string>& texts) {
  if (!texts.empty() && !problem.gears.empty()) throw InputError("--gear cannot be combined with ATC's gear flags");
  if (texts.size() > kMaxListedGears) throw InputError(format("there are more than {} gears", kMaxListedGears));
  std::vector<NamedSizes> gears = problem.gears;
  for (const std::string& text : texts) {
    const NamedSizes gear = parse_gear(text, gears.size());
    for (const NamedSizes& earlier : gears)
      if (std::ranges::is_permutation(earlier.sizes, gear.sizes))
        throw InputError(format("{} is the same as {}", describe_gear(gear), earlier.label));
    gears.push_back(gear);
  }
  if (gears.empty()) throw InputError("there is no gear: give one or more, as in --gear batch=1,seq=128");
  return gears;
}

/// A gear's size replaces the symbol's range, so it has to be held against that range first.
void check_range(const NamedSizes& gear, const Facts& facts) {
  for (const auto& [name, size] : gear.sizes) {
    const std::optional<SymbolId> symbol = facts.scope.find(name);
    const auto input = symbol ? std::ranges::find(facts.inputs, *symbol, &InputSymbol::symbol) : facts.inputs.end();
    if (input == facts.inputs.end()) continue;  // The gear's own analysis lists the symbols that there are.
    const Bounds& range = facts.scope.symbol(*symbol).declared;
    if (!range.contains(size))
      throw JobError(format("{}: {} lies outside its range, {}", describe_gear(gear), name, to_string(range)));
  }
}

Problem at_gear(Problem problem, const NamedSizes& gear) {
  for (const auto& [symbol, size] : gear.sizes) problem.premises.ranges.push_back({symbol, size, size});
  problem.gears.clear();
  return problem;
}

Problem at_any_gear(Problem problem, const std::vector<NamedSizes>& gears) {
  if (!problem.gears.empty()) return problem;
  problem.premises.conditions.push_back(one_of(gears));
  return problem;
}

std::vector<Report> specialize_each(const Problem& problem, const std::vector<NamedSizes>& gears,
                                    const SimplifySettings& settings, const shapewright::SpecializeOptions& options) {
  std::vector<std::packaged_task<Report()>> tasks;
  tasks.reserve(gears.size());
  for (const NamedSizes& gear : gears) tasks.emplace_back([&] { return simplified(at_gear(problem, gear), settings); });
  std::mutex telling;
  size_t done = 0;
  if (options.progress) options.progress(done, tasks.size());
  in_parallel(tasks.size(), options.jobs, [&](size_t index) {
    tasks[index]();
    const std::scoped_lock lock(telling);
    if (options.progress) options.progress(++done, tasks.size());
  });
  std::vector<Report> reports;
  reports.reserve(tasks.size());
  for (auto& task : tasks) reports.push_back(task.get_future().get());
  return reports;
}

/// In words, each size that a gear's model still varies in.
std::vector<std::string> still_dynamic(const Report& gear) {
  const Model& model = gear.model();
  const Facts& facts = gear.facts();
  Presenter show(model, facts);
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
    found.push_back(
        format("{} ({})", facts.scope.symbol(symbol).name, origin ? "from " + show.node(origin) : "not in the gear"));
  }
  return found;
}

/// Copies a gear's messages to the main report, whose model does not have the gear's nodes.
void relay_messages(const NamedSizes& gear, const Report& from, Report& to) {
  for (const Diagnostic& diagnostic : from.diagnostics)
    if (diagnostic.code == Code::UnusedInput || diagnostic.code == Code::FoldLimit ||
        diagnostic.code == Code::FoldBudget)
      to.add({diagnostic.severity, diagnostic.code, {}, format("{}: {}", gear.label, diagnostic.message)});
  constexpr size_t kMaxNamed = 6;
  if (const std::vector<std::string> dynamic = still_dynamic(from); !dynamic.empty())
    to.add({.code = Code::StillDynamic,
            .message = format("{} stays dynamic in {}", gear.label, some_of(dynamic, kMaxNamed))});
}

std::shared_ptr<const Analysis> joined(const Problem& problem, const std::vector<Report>& reports) {
  if (reports.size() == 1) return reports[0].analysis;
  const std::shared_ptr<const Analysis> original = analyse_for_rewriting(problem);
  std::vector<Gear> gears;
  gears.reserve(reports.size());
  for (const Report& report : reports) gears.push_back({report.analysis->model, &report.facts()});
  Problem whole = static_cast<const Problem&>(*original);
  whole.model = join_gears(*original->model, original->facts, gears);
  return loadable(analyse(std::move(whole)));
}

}  // namespace
}  // namespace sw

namespace shapewright {

Specialized specialize(const Model& model, const Options& options, const SpecializeOptions& specialize) {
  const sw::SimplifySettings settings = sw::settings_of(specialize.simplify);
  const sw::Problem problem = sw::make_problem(model, options);
  const std::vector<sw::NamedSizes> gears = sw::gears_of(problem, specialize.gears);
  const std::shared_ptr<const sw::Analysis> original = sw::analyse_for_rewriting(problem);
  for (const sw::NamedSizes& gear : gears) sw::check_range(gear, original->facts);

  std::vector<sw::Report> reports = sw::specialize_each(problem, gears, settings, specialize);
  for (size_t i = 0; i < gears.size(); ++i) {
    if (reports[i].status == Status::Done) continue;
    for (sw::Diagnostic& diagnostic : reports[i].diagnostics)
      if (diagnostic.severity == sw::Severity::Error)
        diagnostic.notes.push_back(sw::describe_gear(gears[i]) + " is refused");
    return {Report(std::move(reports[i])), {}};
  }

  sw::Report report = sw::start_rewriting_report(
      specialize.single_file ? sw::joined(sw::at_any_gear(problem, gears), reports) : original);
  std::vector<sw::ReportedGear> listed;
  std::vector<Report> results;
  for (size_t i = 0; i < gears.size(); ++i) {
    sw::relay_messages(gears[i], reports[i], report);
    listed.push_back({gears[i], reports[i].analysis});
    results.emplace_back(std::move(reports[i]));
  }
  report.sections.push_back(sw::gear_outputs(std::move(listed)));
  return {Report(std::move(report)), std::move(results)};
}

}  // namespace shapewright
