// When an elementwise operator keeps zeros (`Properties::keeps_zeros`). An operand of one element is repeated into the
// padding of the others, so its value matters.
#pragma once

#include "analysis/node_view.h"

namespace sw::zeros {

/// For `f(0, ..., 0) == 0`.
bool of_zeros(const NodeView& node);
/// `0 * c == 0` for a finite `c`.
bool of_product(const NodeView& node);
/// `0 / c == 0` for `c != 0`.
bool of_quotient(const NodeView& node);
/// `clip(0, low, high) == 0` for `low <= 0 <= high`. The limits are inputs 1 and 2, or the attributes `min` and `max`.
bool of_clip(const NodeView& node);

}  // namespace sw::zeros
