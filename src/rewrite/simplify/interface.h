// The inputs of a model that is rewritten for the premises, and no longer for what its file declared.
#pragma once

#include "analysis/facts.h"

namespace sw {

/// Forgets each declared size of an input that the premises behind `facts` have replaced, and each
/// default value that no longer fits.
void release_declared_inputs(Model& model, const Facts& facts);

/// Forgets the sizes that the file declares for all other values, which held for the inputs as they were. A subgraph's
/// inputs keep their ranks, which the runtime reads.
void forget_declared_sizes(Model& model);

}  // namespace sw
