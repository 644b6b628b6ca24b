// What a command that rewrites a model gives back.
#pragma once

#include <vector>

#include "analysis/analyses.h"
#include "check/diagnostic.h"

namespace sw {

struct Outcome {
  SharedAnalysis analysis;  ///< Of the rewritten model, or of the one that has the error.
  std::vector<Diagnostic> diagnostics;

  bool failed() const { return has_error(diagnostics); }
};

/// An analysis for a rewrite, with the warnings that a report would give: they do not speak of size 0, say.
Outcome outcome_of(const SharedAnalysis& analysis, Analyses& analyses);

}  // namespace sw
