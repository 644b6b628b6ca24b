// What operators do to the range of a float tensor. It bounds the sizes and indices that are cast from floats, such as
// durations that come out of a Sigmoid, or buckets on a logarithmic scale.
#pragma once

#include "analysis/float_range.h"
#include "ops/rules/elementwise.h"

namespace sw::rules {

FloatRange binary_range(Context& cx, Binary op, const Tensor& a, const Tensor& b);
FloatRange unary_range(Context& cx, Unary op, const Tensor& x);
/// Of sums of `count` elements each.
FloatRange sum_range(Context& cx, const Tensor& x, Expr count);
/// Of a cast to a float type, from any type.
FloatRange range_as_floats(Context& cx, const Tensor& x, DType to);
/// Of a cast from floats to an integer type.
ElementRange range_as_integers(Context& cx, const Tensor& x, DType to);

}  // namespace sw::rules
