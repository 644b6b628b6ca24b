// Following the elements of small tensors through operators that move them.
#pragma once

#include "analysis/context.h"

namespace sw::rules {

using Index = std::span<const int64_t>;

/// The shape, if a tensor of it is followed element by element and has any.
std::optional<Ints> tracked_shape(const std::optional<Shape>& shape);
/// Calls `visit` with each index of a shape, in row-major order.
void for_each_index(const Ints& shape, FunctionRef<void(Index)> visit);
/// The row-major place of an index. Axes align at the end, and one of size 1 takes any index.
int64_t flat_index(const Ints& shape, Index index);

/// Whether every element of the source is among the result's, unless the result is empty.
enum class Keeps : uint8_t { Some, All };

/// A tensor of this shape whose elements all come from `x`, from places that are not known.
Tensor drawn_from(Context& cx, const Tensor& x, std::optional<Shape> shape, Keeps keeps);
/// The same, where `place` gives each element's flat index in `x`, given the static shape of `x`. It is
/// called only if both tensors are small, and may give up by returning nothing.
Tensor drawn_from(Context& cx, const Tensor& x, Shape shape, Keeps keeps,
                  FunctionRef<std::optional<int64_t>(const Ints& source, Index)> place);

/// `x` under a shape that it broadcasts to.
Tensor spread_to(Context& cx, const Tensor& x, Shape shape);

/// A range that holds the elements of both.
ElementRange hull(Context& cx, const ElementRange& a, const ElementRange& b);
Bounds bounds_of(Context& cx, const ElementRange& range);
/// A tensor whose elements are places on an axis of this size.
Tensor indices_below(DType dtype, std::optional<Shape> shape, Expr size);

/// `value` as an integer type stores it: wrapped where a stated range can overflow, and assumed to fit
/// where it is unbounded. Absent if it cannot be followed.
std::optional<Expr> stored_as(Context& cx, Expr value, DType dtype);
/// The range, if the type provably holds it or is assumed to.
ElementRange stored_as(Context& cx, const ElementRange& range, DType dtype);

inline Precision precision_of(DType dtype) { return dtype == DType::Float64 ? Precision::Double : Precision::Single; }

/// Holds where a tensor of this shape has no elements.
Cond is_empty(std::span<const Expr> shape);
/// Each of `axes` in `0..rank-1`, marked. Unless `may_repeat`, one named twice fails the node.
SmallVector<bool, 8> mark_axes(Context& cx, std::span<const int64_t> axes, int rank, bool may_repeat);

}  // namespace sw::rules
