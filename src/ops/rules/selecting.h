// Operators that choose elements by their values, so that sizes depend on data.
#pragma once

#include "analysis/context.h"

namespace sw::rules {

/// How many elements are not zero.
Expr count_nonzero(Context& cx, const Tensor& x);
/// The indices of those elements, as `[rank, count]`.
Tensor nonzero(Context& cx, const Tensor& x);
/// The slices along `axis`, or with no axis the elements, at which the vector `mask` is true.
Tensor compress(Context& cx, const Tensor& x, const Tensor& mask, std::optional<int64_t> axis);
/// The distinct slices or elements, their first places, each one's place among them, and their counts.
Tensors unique(Context& cx, const Tensor& x, std::optional<int64_t> axis, DType index_type);
/// The `k` best along an axis, and their places.
Tensors top_k(Context& cx, const Tensor& x, Expr k, int64_t axis, DType index_type);
/// How many of `boxes` non-maximum suppression keeps over `groups` lists, at most `limit` from each.
Expr count_kept_boxes(Context& cx, Expr groups, Expr boxes, Expr limit);

}  // namespace sw::rules
