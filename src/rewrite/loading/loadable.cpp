#include "rewrite/loading/loadable.h"

#include "analysis/inputs/stored_conditions.h"
#include "rewrite/loading/veils.h"

namespace sw {
namespace {

SharedAnalysis after_veiling(const SharedAnalysis& analysis, std::optional<Model> veiled) {
  if (!veiled) return analysis;
  renew_fingerprint(*veiled);
  return analyse(analysis->with_model(std::make_shared<const Model>(std::move(*veiled))));
}

}  // namespace

SharedAnalysis with_inputs_veiled(const SharedAnalysis& analysis) {
  return after_veiling(analysis, veil_narrowed_inputs(*analysis->model, analysis->facts));
}

SharedAnalysis with_operands_veiled(const SharedAnalysis& analysis) {
  return after_veiling(analysis, veil_misleading_operands(*analysis->model, *analysis->table, analysis->facts));
}

SharedAnalysis loadable(const SharedAnalysis& analysis) { return with_operands_veiled(with_inputs_veiled(analysis)); }

}  // namespace sw
