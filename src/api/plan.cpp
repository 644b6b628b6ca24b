#include "api/plan.h"

#include "analysis/codes.h"
#include "api/analysis.h"
#include "report/device_views.h"
#include "report/plan_section.h"
#include "support/byte_size.h"
#include "support/error.h"

namespace sw {
namespace {

void report_excess(const Plan& plan, const BudgetOutcome& budget, Report& report) {
  const auto& least = budget.least_size;
  const std::string when = least ? format(" even for {} = {}", least->first, least->second) : "";
  report.add({Severity::Error,
              Code::OverBudget,
              {},
              format("the plan needs {}{}, which is {} over the budget", byte_size(plan.total_bytes), when,
                     byte_size(plan.total_bytes - budget.bytes))},
             {least ? "narrow the other sizes with --dim" : "--maximize SYMBOL finds the largest size that fits"});
}

Report plan_report(PlannedGraph planned) {
  Report report = start_report(planned.laid_out->analysis);
  report.sections.push_back(device_views_section(planned.laid_out));
  if (report.status == Status::Failed) return report;
  if (!planned.plan) throw JobError("the tensors can add up to more than 2^63 bytes: narrow the sizes with --dim");
  if (planned.budget && !planned.fits()) report_excess(*planned.plan, *planned.budget, report);
  report.sections.push_back(plan_section(planned.laid_out, std::move(*planned.plan), planned.budget));
  return report;
}

}  // namespace

Report plan_memory(Problem problem) { return plan_report(plan_graph(std::move(problem), {}, {})); }

}  // namespace sw

namespace shapewright {

Report plan(const Model& model, const Options& options, const DeviceOptions& device, const PlanOptions& plan) {
  sw::Analyses analyses;
  return Report(sw::plan_report(sw::plan_graph(sw::make_problem(model, options, analyses), device, plan)));
}

}  // namespace shapewright
