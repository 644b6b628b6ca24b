#include "rewrite/loading/annotated.h"

#include "analysis/analyses.h"
#include "rewrite/loading/loadable.h"
#include "rewrite/loading/residual_sums.h"
#include "rewrite/loading/veils.h"
#include "rewrite/loading/verify.h"
#include "support/error.h"

namespace sw {

Annotated annotated(const SharedAnalysis& analysis, OutputNames names) {
  if (analysis->facts.failed()) throw JobError("the model fails at every allowed size, so it has no shapes to write");
  const SharedAnalysis written = loadable(Analyses().for_writing(analysis));
  Annotations annotations = annotate_unveiled(*written->model, written->facts, names);
  if (written->premises.facts_for == FactsFor::Rewrite)
    keep_summands_apart(*written->model, written->facts, annotations);
  verify(*written, annotations);
  return {written->model, std::move(annotations)};
}

}  // namespace sw
