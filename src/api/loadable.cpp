#include "api/loadable.h"

#include "analysis/inputs/stored_conditions.h"
#include "api/analysis.h"
#include "rewrite/loading/veils.h"

namespace sw {
namespace {

std::shared_ptr<const Analysis> after_veiling(const std::shared_ptr<const Analysis>& analysis,
                                              std::optional<Model> veiled) {
  if (!veiled) return analysis;
  renew_fingerprint(*veiled);
  Problem problem = static_cast<const Problem&>(*analysis);
  problem.model = std::make_shared<const Model>(std::move(*veiled));
  return analyse(std::move(problem));
}

}  // namespace

std::shared_ptr<const Analysis> with_inputs_veiled(const std::shared_ptr<const Analysis>& analysis) {
  return after_veiling(analysis, veil_narrowed_inputs(*analysis->model, analysis->facts));
}

std::shared_ptr<const Analysis> loadable(const std::shared_ptr<const Analysis>& analysis) {
  const std::shared_ptr<const Analysis> partly = with_inputs_veiled(analysis);
  return after_veiling(partly, veil_misleading_operands(*partly->model, *partly->table, partly->facts));
}

}  // namespace sw
