#include "rewrite/loading/annotated.h"

#include "analysis/analyses.h"
#include "rewrite/loading/loadable.h"
#include "rewrite/loading/residual_sums.h"
#include "rewrite/loading/veils.h"
#include "rewrite/loading/verify.h"
#include "support/error.h"

namespace sw {
namespace {

SharedAnalysis partly_veiled(const SharedAnalysis& analysis) {
  if (analysis->facts.failed()) throw JobError("the model fails at every allowed size, so it has no shapes to write");
  return with_inputs_veiled(Analyses().for_writing(analysis));
}

Annotated with_types(const Analysis& written, OutputNames names) {
  Annotations annotations = annotate_unveiled(*written.model, written.facts, names);
  if (written.premises.facts_for == FactsFor::Rewrite) keep_summands_apart(*written.model, written.facts, annotations);
  return {written.model, std::move(annotations)};
}

Annotated verified(const Analysis& written, OutputNames names) {
  Annotated result = with_types(written, names);
  verify(written, result.annotations);
  return result;
}

}  // namespace

Annotated annotated(const SharedAnalysis& analysis, OutputNames names) {
  return verified(*with_operands_veiled(partly_veiled(analysis)), names);
}

Draft::Draft(const SharedAnalysis& analysis, OutputNames names)
    : analysis_(partly_veiled(analysis)), names_(names), annotated_(with_types(*analysis_, names)) {}

std::optional<Annotated> Draft::revise() {
  const SharedAnalysis analysis = std::move(analysis_);
  if (const SharedAnalysis veiled = with_operands_veiled(analysis); veiled != analysis)
    return verified(*veiled, names_);
  verify(*analysis, annotated_.annotations);
  return std::nullopt;
}

}  // namespace sw
