// Operators that put tensors together, take them apart, repeat them or make them.
#pragma once

#include "analysis/context.h"

namespace sw::rules {

/// Whether an input without elements must agree with the others.
enum class EmptyInputs : uint8_t { MustAgree, AreExempt };

/// Inputs agree on every axis except `axis`, along which their sizes add up.
Tensor concat(Context& cx, std::span<const Tensor* const> inputs, int64_t axis, EmptyInputs empty);
/// Joins inputs of one shape along a new axis.
Tensor stack(Context& cx, std::span<const Tensor* const> inputs, int64_t axis,
             EmptyInputs empty = EmptyInputs::MustAgree);
/// Pieces of these sizes, which add up to the axis.
Tensors split(Context& cx, const Tensor& x, int64_t axis, std::span<const Expr> sizes);

enum class LastPiece : uint8_t { Equal, MayBeShorter };
Tensors split_evenly(Context& cx, const Tensor& x, int64_t axis, int64_t pieces, LastPiece last);

/// Broadcasts `x` against a shape. An absent shape has an unknown length.
Tensor expand(Context& cx, const Tensor& x, const std::optional<Exprs>& shape);
Tensor tile(Context& cx, const Tensor& x, const std::optional<Exprs>& repeats);

enum class PadMode : uint8_t { Constant, Edge, Reflect, Symmetric, Wrap };
struct AxisPadding {
  Expr before;
  Expr after;
};
/// One padding per axis. A negative one crops. `fill`, if null, is 0.
Tensor pad(Context& cx, const Tensor& x, std::span<const AxisPadding> paddings, PadMode mode, const Tensor* fill);

/// A tensor of this shape whose every element is the one element of `value`.
Tensor fill(Context& cx, const std::optional<Exprs>& shape, const Tensor& value);
/// `start, start + delta, ...` short of `limit`.
Tensor range(Context& cx, const Tensor& start, const Tensor& limit, const Tensor& delta);
Tensor one_hot(Context& cx, const Tensor& indices, Expr depth, int64_t axis, DType dtype);
/// The same with its elements, where a negative index counts from the end.
Tensor one_hot_of(Context& cx, const Tensor& indices, Expr depth, int64_t axis, const Tensor& off_and_on);

}  // namespace sw::rules
