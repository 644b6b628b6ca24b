// Operators that combine the elements along some axes.
#pragma once

#include "analysis/context.h"

namespace sw::rules {

/// With Opaque nothing is known of the elements. On bool, Min is "all" and Max is "any".
enum class Reduction : uint8_t { Opaque, Sum, Product, Min, Max };

/// Absent axes mean all of them; an empty list means none.
Tensor reduce(Context& cx, Reduction how, const Tensor& x, std::optional<std::span<const int64_t>> axes,
              bool keep_axes);
/// The same, where only the number of axes may be known.
Tensor reduce_unknown_axes(Context& cx, const Tensor& x, std::optional<int64_t> count, bool keep_axes);
/// The place of an extreme along an axis.
Tensor arg_extreme(Context& cx, const Tensor& x, int64_t axis, bool keep_axis, DType dtype);
Tensor cumulative_sum(Context& cx, const Tensor& x, int64_t axis, bool exclusive, bool reverse);

}  // namespace sw::rules
