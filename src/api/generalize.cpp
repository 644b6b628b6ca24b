#include "rewrite/generalize/generalize.h"

#include "analysis/codes.h"
#include "analysis/inputs/stored_conditions.h"
#include "api/rewriting.h"
#include "report/rewrites.h"

namespace sw {
namespace {

/// A report on the model as it was exported, which is the one that has the node.
Report refusal(Problem problem, Finding why) {
  problem.premises = {};
  Report report{.analysis = analyse(std::move(problem))};
  report.add(std::move(why), {"nothing was written; export the model again with dynamic axes"});
  return report;
}

}  // namespace
}  // namespace sw

namespace shapewright {

Report generalize(const Model& model, const Options& options) {
  sw::Problem problem = sw::for_rewriting(sw::make_problem(model, options));
  sw::Generalized result = sw::generalize(*problem.model, *problem.table, problem.premises);
  problem.model = result.model;
  if (result.refusal) return Report(sw::refusal(std::move(problem), std::move(*result.refusal)));

  sw::Report report = sw::start_rewriting_report(sw::analyse_for_rewriting(std::move(problem)));
  if (report.status != Status::Done) return Report(std::move(report));
  sw::store_conditions(*result.model, *result.model, report.facts());
  report.has_summary = true;
  report.sections.push_back(sw::repair_list(std::move(result.repairs)));
  report.add({.severity = sw::Severity::Note,
              .code = sw::Code::InferredRepair,
              .message = "the repair is inferred from the graph, and not proved: compare one run at a new size with "
                         "runs of the original"});
  return Report(std::move(report));
}

}  // namespace shapewright
