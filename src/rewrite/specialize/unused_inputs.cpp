#include "rewrite/specialize/unused_inputs.h"

#include <utility>

#include "analysis/codes.h"
#include "analysis/inputs/stored_conditions.h"
#include "graph/rewriter.h"
#include "graph/value_names.h"

namespace sw {

Outcome without_unused_inputs(Outcome gear) {
  const Analysis& before = *gear.analysis;
  const auto model = std::make_shared<Model>(*before.model);
  const Rewriter readers(*model);
  Graph& main = (*model)[model->main];
  std::vector<std::string> dropped;
  for (const ValueId input : std::exchange(main.inputs, {})) {
    // An input that is a node, as a TensorFlow placeholder is, may be in a signature.
    if (readers.is_used(input) || (*model)[input].producer) {
      main.inputs.push_back(input);
    } else {
      dropped.push_back(quote((*model)[input].name));
      main.initializers.erase_if([&](ValueId value) { return value == input; });
    }
  }
  if (dropped.empty()) return gear;

  // The options may name inputs and symbols that are gone. The stored conditions say the same of those that are left.
  store_conditions(*model, *before.model, before.facts);
  Problem problem = before.with_model(model);
  problem.premises = {.trust_annotations = before.premises.trust_annotations, .facts_for = FactsFor::Rewrite};
  Analyses analyses;
  Outcome outcome = outcome_of(analyses.of(std::move(problem)), analyses);
  for (const Diagnostic& each : gear.diagnostics)
    if (each.code == Code::FoldLimit || each.code == Code::FoldBudget)
      outcome.diagnostics.push_back({{each.severity, each.code, {}, each.message}});
  outcome.diagnostics.push_back(
      {{Severity::Note, Code::UnusedInput, {}, format("these unused inputs are dropped: {}", some_of(dropped, 3))}});
  return outcome;
}

}  // namespace sw
