#include "rewrite/simplify/command.h"

#include <algorithm>

#include "check/diagnose.h"
#include "rewrite/loading/loadable.h"
#include "support/letter_case.h"
#include "support/spelling.h"

namespace sw {

SimplifySettings settings_of(const shapewright::SimplifyOptions& options) {
  SimplifySettings settings{.fold_limit = options.fold_limit, .is_opset_chosen = options.opset.has_value()};
  for (const std::string& list : options.skip) {
    for (const std::string& name : split_list(list, ','))
      std::ranges::replace(settings.skipped.emplace_back(lower_case(name)), '_', '-');
  }
  check_settings(settings);
  return settings;
}

Outcome simplify(Problem problem, const SimplifySettings& settings, Analyses& analyses) {
  const SharedAnalysis original = with_inputs_veiled(analyses.for_rewriting(std::move(problem)));
  if (original->facts.failed()) return {original, diagnose_briefly(original)};
  Rewritten result = simplify(*original->model, *original->table, original->premises, original->facts, settings);

  Outcome outcome =
      outcome_of(analysis_of(original->with_model(std::move(result.model)), std::move(result.facts)), analyses);
  for (Finding& finding : result.findings) outcome.diagnostics.push_back({std::move(finding)});
  return outcome;
}

}  // namespace sw
