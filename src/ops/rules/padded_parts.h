// Following the two parts of a padded integer tensor apart (`Tensor::parts`), so that a mask of the padding is known.
#pragma once

#include <memory>

#include "ops/rules/elementwise.h"

namespace sw::rules {

using SharedParts = std::shared_ptr<const PaddedParts>;

/// The parts of `x`, with each range changed. Null if it has none.
SharedParts map_parts(const Tensor& x, FunctionRef<ElementRange(const ElementRange&)> change);
/// The parts of `x` once its elements have been put in another order.
SharedParts scattered_parts(const Tensor& x);
/// Of an integer operation that gives this shape.
SharedParts binary_parts(Context& cx, Binary op, const Tensor& a, const Tensor& b, const Shape& shape);
/// Whether it is still known where the parts of `x` lie.
inline bool has_parts_in_place(const Tensor& x) { return x.parts && x.shape && x.parts->outer == x.shape; }

}  // namespace sw::rules
