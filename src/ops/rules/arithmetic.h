// One elementwise operation on one element, or on the range of a tensor's elements.
#pragma once

#include "ops/rules/elementwise.h"

namespace sw::rules {

inline bool is_division(Binary op) { return op >= Binary::TruncDiv && op <= Binary::FloorMod; }
inline bool is_comparison(Binary op) { return op >= Binary::Equal; }

/// On unbounded integers, for a divisor that is not 0.
Expr exactly(Context& cx, Binary op, Expr a, Expr b);
/// On integers of type `dtype`. Absent if the result cannot be followed.
std::optional<Expr> apply(Context& cx, Binary op, Expr a, Expr b, DType dtype);
/// On floats, for an operation that gives a float.
std::optional<Real> apply(Context& cx, Binary op, Real a, Real b, Precision precision);
/// On floats, for a comparison.
std::optional<Expr> compare(Context& cx, Binary op, Real a, Real b);
/// On the ranges of two integer tensors. With `independent`, every element of one meets every element
/// of the other.
ElementRange apply(Context& cx, Binary op, const ElementRange& a, const ElementRange& b, bool independent, DType dtype);

/// A float rounded toward zero.
std::optional<Expr> truncated(Context& cx, Real r);

}  // namespace sw::rules
