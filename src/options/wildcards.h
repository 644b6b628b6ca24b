// `*` in the name of an input, which stands for any text: `past_key_values.*:batch,4,past,64`.
#pragma once

#include "analysis/inputs/premises.h"
#include "graph/model.h"

namespace sw {

/// Repeats each such statement for the inputs that it matches, but for weights, and inputs that are named in full. A
/// shape leaves out inputs of another rank, and values leave out those that hold no integers. Throws an InputError
/// if that leaves none.
void expand_wildcards(const Model& model, Premises& premises);

}  // namespace sw
