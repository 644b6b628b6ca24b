// The analysis of a model with the veils that it needs to load as its original did (`rewrite/loading/veils.h`). Each
// function gives back the analysis that it was given if no veil is missing.
#pragma once

#include "analysis/problem.h"

namespace sw {

/// Those that must be in place before the premises replace the declared types of the inputs.
SharedAnalysis with_inputs_veiled(const SharedAnalysis& analysis);

/// The others. If there are none, this is the same analysis.
SharedAnalysis with_operands_veiled(const SharedAnalysis& analysis);

/// All of them.
SharedAnalysis loadable(const SharedAnalysis& analysis);

}  // namespace sw
