#include "rewrite/generalize/command.h"

#include "analysis/codes.h"
#include "analysis/inputs/stored_conditions.h"

namespace sw {

Generalization generalize(Problem problem, Analyses& analyses) {
  problem = for_rewriting(std::move(problem));
  Generalized result = generalize(*problem.model, *problem.table, problem.premises);
  problem.model = result.model;
  if (result.refusal) {
    // The model as it was exported is the one that has the node.
    problem.premises = {};
    const Diagnostic error{std::move(*result.refusal),
                           {"nothing was written; export the model again with dynamic axes"}};
    return {{analyses.of(std::move(problem)), {error}}};
  }

  Outcome outcome = outcome_of(analyses.for_rewriting(std::move(problem)), analyses);
  if (outcome.failed()) return {std::move(outcome)};
  store_conditions(*result.model, *result.model, outcome.analysis->facts);
  outcome.diagnostics.push_back(
      {{.severity = Severity::Note,
        .code = Code::InferredRepair,
        .message = "the repair is inferred from the graph, and not proved: compare one run at a new size with "
                   "runs of the original"}});
  return {std::move(outcome), std::move(result.repairs)};
}

}  // namespace sw
