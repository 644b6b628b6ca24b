// Following the elements of a long vector that counts, as a formula of their place (`Tensor::formula`).
//
// A Range from 2 by 3 is `2 + 3*place`. A slice from 1 by 2 puts `1 + 2*place` for the place, a Concat chooses by it,
// and a Gather gives it a value. So the last element of a strided, shifted range is an expression of the sizes.
#pragma once

#include "ops/rules/elementwise.h"

namespace sw::rules {

/// Whether the row-major place of each element is its index on this axis.
bool lies_along(const Tensor& x, int axis);
/// The formula with another place put in. `x` has one.
Expr formula_at(Context& cx, const Tensor& x, Expr place);

/// Gives `result` the elements of the vector `x` at `indices`, if both are followed.
void gather_by_formula(Context& cx, const Tensor& x, const Tensor& indices, Tensor& result);
/// Of the inputs' elements one after the other.
std::optional<Expr> joined_formula(Context& cx, std::span<const Tensor* const> inputs);
/// Of an integer operation, whose `result` has its shape and range.
std::optional<Expr> binary_formula(Context& cx, Binary op, const Tensor& a, const Tensor& b, const Tensor& result);

/// The least and the greatest element, or else the range that the tensor has.
ElementRange tightest_range(Context& cx, const Tensor& x);
std::optional<Expr> count_nonzero_by_formula(Context& cx, const Tensor& x);

}  // namespace sw::rules
