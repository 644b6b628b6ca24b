
#include "analysis/analyse.h"
#include "analysis/codes.h"
#include "api/analysis.h"
#include "api/deploy.h"
#include "device/memory/instances.h"
#include "graph/value_names.h"
#include "report/device_views.h"
#include "report/plan_section.h"
#include "support/byte_size.h"
#include "support/error.h"
#include "support/spelling.h"

namespace sw {
namespace {

using shapewright::DeviceOptions;
using shapewright::PlanOptions;

/// The search for the largest size ends here, for a symbol that costs no memory.
constexpr int64_t kLargestSearched = int64_t{1} << 40U;

struct Limit {
  std::string symbol;
  int64_t most = 0;
};

Limit parse_limit(std::string_view text) {
  const size_t equals = text.find('=');
  const int64_t most = equals == std::string_view::npos ? -1 : to_integer(text.substr(equals + 1)).value_or(-1);
  if (most < 0) throw InputError(format("--limit {} is not SYMBOL=HIGH", quote(text)));
  return {std::string(trim(text.substr(0, equals))), most};
}

SymbolId find_symbol(const Scope& scope, std::string_view name, bool is_input) {
  std::vector<std::string_view> names;
  for (const SymbolId id : scope.symbols()) {
    if ((scope.symbol(id).kind == SymbolKind::Input) != is_input) continue;
    if (scope.symbol(id).name == name) return id;
    names.push_back(scope.symbol(id).name);
  }
  throw InputError(no_such(is_input ? "symbol" : "derived size", name, std::move(names)));
}

/// One analysis and, unless the model cannot run, its plan.
struct Attempt {
  SharedLaidOutGraph deployment;
  std::optional<Plan> plan;  ///< Also absent if the bytes add up to more than int64 holds.

  bool fits(int64_t budget) const { return plan && plan->total_bytes <= budget; }
};

class PlanJob {
 public:
  PlanJob(Problem problem, const DeviceOptions& device, const PlanOptions& options)
      : problem_(std::move(problem)), device_(device), options_(options), target_(choose_target(device)) {
    if (!problem_.model->functions.empty())
      problem_.model = std::make_shared<const Model>(with_private_functions(*problem_.model));
    for (const std::string& text : options.limits) limits_.push_back(parse_limit(text));
    if (!options.budget.empty()) budget_ = parse_byte_size(options.budget);
    if (!options.budget.empty() && !budget_)
      throw InputError(format("--budget {} is no amount of memory, such as 512MiB or 2GB", quote(options.budget)));
    if (!options.maximize.empty() && !budget_) throw InputError("--maximize needs --budget");
  }

  Report run() {
    std::shared_ptr<const Analysis> analysis = analysed(problem_, true);
    if (options_.maximize.empty() || analysis->facts.failed()) return report_on(attempt(std::move(analysis)));
    return maximize(analysis->facts.scope);
  }

 private:
  std::shared_ptr<const Analysis> analysed(const Problem& problem, bool is_as_given) const {
    Analysis analysis{problem, analyse(*problem.model, *problem.table, problem.premises)};
    Facts& facts = analysis.facts;
    for (const auto& [name, most] : limits_) {
      if (facts.failed() || (!is_as_given && !facts.scope.find(name))) continue;
      if (!facts.scope.assume(le(facts.scope.expr(find_symbol(facts.scope, name, false)), most)))
        throw InputError(format("--limit: {} is always more than {}", name, most));
      facts.assumptions.push_back(format("{} <= {}", name, most));
    }
    return std::make_shared<const Analysis>(std::move(analysis));
  }

  Attempt attempt(std::shared_ptr<const Analysis> analysis) const {
    const SharedLaidOutGraph deployment = deploy(std::move(analysis), target_, device_);
    if (deployment->work.facts().failed()) return {deployment, std::nullopt};
    try {
      return {deployment, make_plan(deployment->work, deployment->assignment)};
    } catch (const Overflow&) {
      return {deployment, std::nullopt};
    }
  }

  /// Each size is planned afresh, so the answer is just what `--dim SYMBOL=LOW..SIZE` would give.
  Attempt attempt_up_to(const Symbol& symbol, int64_t size) const {
    Problem problem = problem_;
    problem.premises.ranges.push_back(
        {symbol.name, symbol.declared.low().value_or(0), size, symbol.declared.modulus()});
    return attempt(analysed(problem, false));
  }

  /// Doubles the size until it no longer fits, then halves the gap.
  Report maximize(Scope& scope) const {
    const SymbolId id = find_symbol(scope, options_.maximize, true);
    const Symbol& symbol = scope.symbol(id);
    const std::optional<SizeSet> valid = scope.values(id);
    if (!valid || valid->is_empty())
      throw JobError(format("{} has no least size: add --dim {}=LOW..", symbol.name, symbol.name));
    int64_t fitting = valid->hull().low().value();
    const int64_t top = valid->hull().high().value_or(std::max(fitting, kLargestSearched));
    Attempt best = attempt_up_to(symbol, fitting);
    if (!best.fits(*budget_))
      return report_on(std::move(best), std::nullopt, format(" even for {} = {}", symbol.name, fitting));

    std::optional<int64_t> too_large;
    while (fitting < top && fitting + 1 != too_large) {
      const int64_t size =
          too_large ? fitting + (*too_large - fitting) / 2 : fitting + std::min(top - fitting, fitting + 1);
      if (Attempt next = attempt_up_to(symbol, size); next.fits(*budget_)) {
        fitting = size;
        best = std::move(next);
      } else {
        too_large = size;
      }
    }
    if (!too_large && !valid->hull().high())
      throw JobError(format("every size of {} fits: the memory does not grow with it", symbol.name));
    return report_on(std::move(best), Maximized{symbol.name, valid->floor(fitting).value(), too_large.has_value()});
  }

  Report report_on(Attempt attempt, std::optional<Maximized> maximized = std::nullopt,
                   std::string_view when = {}) const {
    Report report = start_report(attempt.deployment->analysis);
    report.sections.push_back(device_views_section(attempt.deployment));
    if (report.status == Status::Failed) return report;
    if (!attempt.plan) throw JobError("the tensors can add up to more than 2^63 bytes: narrow the sizes with --dim");
    if (budget_ && !attempt.fits(*budget_))
      report.add(
          {Severity::Error,
           Code::OverBudget,
           {},
           format("the plan needs {}{}, which is {} over the budget", byte_size(attempt.plan->total_bytes), when,
                  byte_size(attempt.plan->total_bytes - *budget_))},
          {when.empty() ? "--maximize SYMBOL finds the largest size that fits" : "narrow the other sizes with --dim"});
    const auto outcome = budget_ ? std::optional(BudgetOutcome{*budget_, std::move(maximized)}) : std::nullopt;
    report.sections.push_back(plan_section(attempt.deployment, std::move(*attempt.plan), outcome));
    return report;
  }

  Problem problem_;
  const DeviceOptions& device_;
  const PlanOptions& options_;
  Target target_;
  std::vector<Limit> limits_;
  std::optional<int64_t> budget_;
};

}  // namespace

Report plan_memory(Problem problem) { return PlanJob(std::move(problem), DeviceOptions(), PlanOptions()).run(); }

}  // namespace sw

namespace shapewright {

Report plan(const Model& model, const Options& options, const DeviceOptions& device, const PlanOptions& plan) {
  sw::Analyses analyses;
  return Report(sw::PlanJob(sw::make_problem(model, options, analyses), device, plan).run());
}

}  // namespace shapewright
