// Sizes that run, and yet cannot be what the model's author meant.
//
// A classifier pools a 3 by 3 map and reshapes to `[-1, 256]`. At a smaller image the pool has no window, and the
// output is `[0, 2]`. At twice the size it has four, and one image gives `[4, 2]`. No kernel objects to either, so they
// break no requirement. This looks for both among the valid sizes, in dialects whose inputs can be resized.
#pragma once

#include <vector>

#include "analysis/op_table.h"
#include "check/validity.h"

namespace sw {

std::vector<Finding> find_silent_mistakes(const Model& model, const OpTable& table, const Validity& validity);

}  // namespace sw
