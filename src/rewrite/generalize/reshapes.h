// The shapes that a Reshape can give, once some of its input's sizes vary.
#pragma once

#include <string>
#include <vector>

#include "rewrite/generalize/tracing.h"

namespace sw {

/// Its target, with each 0 that copies a size replaced by that size.
Exprs stated_target(const Tracing& t, NodeId node);

/// Likeliest first. None if the target is computed from the sizes, and is right as it is. Where it cuts an axis into
/// blocks, the sizes are limited to whole blocks.
std::vector<AxisFactors> reshapings(Tracing& t, NodeId node, const Exprs& target);

/// Whether the target needs no repair to give this shape.
bool gives_shape(const Tracing& t, const Exprs& target, const Shape& shape);
/// Makes the node give these factors, unless it does.
void repair_reshape(Tracing& t, NodeId node, const Exprs& stated, const AxisFactors& factors);

/// `[batch x 4, 8]`
std::string to_string(const AxisFactors& factors);

}  // namespace sw
