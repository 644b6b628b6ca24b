// Operators that read or write the elements at given places.
#pragma once

#include "analysis/context.h"

namespace sw::rules {

/// As in Python: ends count from the back if negative and are clamped, and an absent one is open.
struct SliceAxis {
  int64_t axis = 0;
  std::optional<Expr> start;
  std::optional<Expr> end;
  Expr step = 1;
  /// Whether a backward slice that starts before the first element starts at it, and is not empty.
  bool clamps_start_inside = false;
};

/// The elements `first, first + step, ...` of an axis, `count` of them.
struct Extent {
  Expr first;
  Expr count;
};
Extent slice_extent(Context& cx, Expr size, const SliceAxis& slice);
Tensor slice(Context& cx, const Tensor& x, std::span<const SliceAxis> slices);

enum class NegativeIndex : uint8_t { CountsFromEnd, Fails };

/// Requires every element of `indices` to be a place on an axis of this size, wherever `reached`
/// holds. Indices that come from data make that a condition on data.
void require_indices(Context& cx, const Tensor& indices, Expr size, NegativeIndex negative, Cond reached = Cond(true));

/// The first `batch_axes` axes of `x` and `indices` go together.
Tensor gather(Context& cx, const Tensor& x, const Tensor& indices, int64_t axis, NegativeIndex negative,
              int64_t batch_axes = 0);
Tensor gather_elements(Context& cx, const Tensor& x, const Tensor& indices, int64_t axis);

/// `columns`, if any, are the coordinates of `indices`, each as a tensor with a range of its own.
Tensor gather_nd(Context& cx, const Tensor& x, const Tensor& indices, int64_t batch_axes, NegativeIndex negative,
                 const TensorRefs& columns = {});

enum class Update : uint8_t { Replaces, Combines };
Tensor scatter_elements(Context& cx, const Tensor& x, const Tensor& indices, const Tensor& updates, int64_t axis,
                        Update update);
Tensor scatter_nd(Context& cx, const Tensor& x, const Tensor& indices, const Tensor& updates, Update update,
                  NegativeIndex negative, const TensorRefs& columns = {});

}  // namespace sw::rules
