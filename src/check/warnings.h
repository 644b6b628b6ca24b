// What runs in ONNX Runtime but breaks other builds, and what the file says wrongly of itself.
#pragma once

#include <vector>

#include "check/validity.h"

namespace sw {

/// Each names the node where the trouble starts, and not those that inherit it.
std::vector<Finding> find_hazards(const Model& model, const Validity& validity);

}  // namespace sw
