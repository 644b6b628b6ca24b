// Operators whose output elements each come from the inputs' elements at the same, broadcast, index.
#pragma once

#include "analysis/context.h"

namespace sw::rules {

/// NumPy's broadcasting, with its requirements.
Shape broadcast_shapes(Context& cx, const Shape& a, const Shape& b);
/// Absent, and the node unchecked, if some rank is unknown.
std::optional<Shape> broadcast_shapes(Context& cx, std::span<const Tensor* const> inputs);
/// Requires a tensor, if present, to broadcast to `shape` without changing it.
void require_broadcasts_to(Context& cx, const Tensor* tensor, const Shape& shape, std::string_view what);

/// Integer division is named by its rounding; on floats TruncDiv is plain division. With Opaque
/// nothing is known of the elements. Comparisons come last, and give bool.
enum class Binary : uint8_t {
  Opaque,
  Add,
  Sub,
  Mul,
  TruncDiv,
  FloorDiv,
  TruncMod,
  FloorMod,
  Min,
  Max,
  And,
  Or,
  Xor,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
};
enum class Unary : uint8_t {
  Neg,
  Abs,
  Sign,
  Not,
  Relu,
  Square,
  Floor,
  Ceil,
  Round,
  Sqrt,
  Reciprocal,
  Log,
  Exp,
  Sigmoid,
  Tanh
};

Tensor binary(Context& cx, Binary op, const Tensor& a, const Tensor& b);
/// `op` over one or more inputs, from the left.
Tensor variadic(Context& cx, Binary op, std::span<const Tensor* const> inputs);
/// The result has the base's dtype; the exponent may have another.
Tensor power(Context& cx, const Tensor& base, const Tensor& exponent);
Tensor unary(Context& cx, Unary op, const Tensor& x);
Tensor cast(Context& cx, const Tensor& x, DType to);
Tensor where(Context& cx, const Tensor& condition, const Tensor& a, const Tensor& b);
/// Each limit, if present, has one element.
Tensor clip(Context& cx, const Tensor& x, const Tensor* low, const Tensor* high);

}  // namespace sw::rules
