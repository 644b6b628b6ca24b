// Turns the file's declared inputs and the user's premises into symbols and the first facts.
#pragma once

#include "analysis/facts.h"
#include "analysis/inputs/premises.h"
#include "graph/model.h"

namespace sw {

/// Fills in `facts.inputs`, `facts.premises`, `facts.outputs`, the assumptions that they bring, and the
/// tensor of each input of the main graph that is no constant. The premises are assumed in `facts.scope`.
void bind_inputs(const Model& model, const Premises& stated, Facts& facts);

/// False only for the initializers that an old file had to list among its inputs.
bool can_be_fed(const Model& model, ValueId input);

}  // namespace sw
