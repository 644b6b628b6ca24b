#include "ops/rules/reshaping.h"

#include <algorithm>
#include <array>

#include "analysis/control/branches.h"
#include "ops/rules/elements.h"
#include "ops/rules/padded_parts.h"

namespace sw::rules {
namespace {

/// Each axis that may or may not be 1 doubles the shapes that a squeeze can give.
constexpr int kMaxOpenAxes = 3;

Tensor squeeze_from(Context& cx, const Tensor& x, Shape kept, int axis) {
  for (; axis < x.rank(); ++axis) {
    const Cond is_one = eq(x.size(axis), 1);
    const Truth truth = cx.decide(is_one);
    if (truth == Truth::True) continue;
    const Shape without = kept;
    kept.push_back(x.size(axis));
    if (truth == Truth::Unknown)
      return join(cx, is_one, squeeze_from(cx, x, without, axis + 1), squeeze_from(cx, x, kept, axis + 1),
                  SymbolId(cx.scope().symbols().count));
  }
  return x.reshaped(kept);
}

Expr stored_size(Context& cx, Expr size, DType dtype) {
  return dtype == DType::Int64 ? size : stored_as(cx, size, dtype).value_or(size);
}

/// A shape is data where some size in it is.
Tensor as_query(Context& cx, const Tensor& x, Tensor result) {
  const auto is_data = [&](Expr e) { return cx.kind_of(e) == SymbolKind::Data; };
  result.from_data = std::ranges::any_of(result.values, is_data);
  if (!x.ranked()) result.range.low = 0;
  return result;
}

}  // namespace

Tensor flatten(Context& cx, const Tensor& x, int64_t axis) {
  if (!x.ranked())
    return cx.unchecked(x.reshaped(Shape{axis == 0 ? 1 : cx.unknown_size(), cx.unknown_size()}),
                        "an input's rank is unknown");
  const auto cut = static_cast<size_t>(axis == x.rank() ? axis : cx.normalize_axis(axis, x.rank()));
  const std::span<const Expr> sizes = x.sizes();
  return x.reshaped(Shape{product(sizes.first(cut)), product(sizes.subspan(cut))});
}

Tensor squeeze(Context& cx, const Tensor& x, std::span<const int64_t> axes) {
  if (!x.ranked()) return cx.unranked(x.dtype);
  const auto removed = mark_axes(cx, axes, x.rank(), true);
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (removed[axis])
      cx.require_equal(x.size(axis), 1, "axis {} must have size 1", axis);
    else
      shape.push_back(x.size(axis));
  }
  return x.reshaped(std::move(shape));
}

Tensor squeeze_all(Context& cx, const Tensor& x) {
  const auto is_open = [&](Expr size) { return cx.decide(eq(size, 1)) == Truth::Unknown; };
  if (!x.ranked() || std::ranges::count_if(x.sizes().span(), is_open) > kMaxOpenAxes) return x.reshaped(std::nullopt);
  return squeeze_from(cx, x, {}, 0);
}

Tensor unsqueeze(Context& cx, const Tensor& x, std::span<const int64_t> axes) {
  if (!x.ranked()) return cx.unranked(x.dtype);
  Shape shape;
  int next = 0;
  for (const bool is_new : mark_axes(cx, axes, x.rank() + static_cast<int>(axes.size()), false))
    shape.push_back(is_new ? 1 : x.size(next++));
  return x.reshaped(std::move(shape));
}

Tensor transpose(Context& cx, const Tensor& x, std::optional<std::span<const int64_t>> permutation) {
  if (!x.ranked() && !permutation) return x.like();
  const int rank = permutation ? static_cast<int>(permutation->size()) : x.rank();
  const Shape sizes = cx.sizes(x, rank, "the input");
  if (permutation) mark_axes(cx, *permutation, rank, false);

  SmallVector<int, 8> from;
  Shape shape;
  for (int axis = 0; axis < rank; ++axis) {
    from.push_back(permutation ? cx.normalize_axis((*permutation)[axis], rank) : rank - 1 - axis);
    shape.push_back(sizes[from.back()]);
  }
  Tensor result = drawn_from(cx, x, std::move(shape), Keeps::All, [&](const Ints& source, Index index) {
    Ints place(index.size());
    for (int axis = 0; axis < rank; ++axis) place[from[axis]] = index[axis];
    return flat_index(source, place);
  });
  if (std::ranges::count(sizes.span(), Expr(1)) >= rank - 1) result.formula = x.formula;
  result.parts = scattered_parts(x);
  return result;
}

Tensor space_to_depth(Context& cx, const Tensor& x, int64_t block, int channel_axis) {
  cx.expect(block >= 1, "the block size must be positive");
  Shape shape = cx.sizes(x, 4, "the input");
  for (int axis = 1; axis < 4; ++axis) {
    if (axis != channel_axis)
      cx.require_of(shape[axis], block, divisible(shape[axis], block), "the block size must divide axis {}", axis);
    shape[axis] = axis == channel_axis ? shape[axis] * block * block : floor_div(shape[axis], block);
  }
  return drawn_from(cx, x, shape, Keeps::All);
}

Tensor depth_to_space(Context& cx, const Tensor& x, int64_t block, int channel_axis) {
  cx.expect(block >= 1, "the block size must be positive");
  Shape shape = cx.sizes(x, 4, "the input");
  const Expr area = Expr(block) * block;
  cx.require_of(shape[channel_axis], area, divisible(shape[channel_axis], area),
                "a block's area must divide the channels");
  for (int axis = 1; axis < 4; ++axis)
    shape[axis] = axis == channel_axis ? floor_div(shape[axis], area) : shape[axis] * block;
  return drawn_from(cx, x, shape, Keeps::All);
}

Tensor shape_of(Context& cx, const Tensor& x, DType dtype, int64_t start, std::optional<int64_t> end) {
  if (!x.ranked()) return as_query(cx, x, {dtype, {cx.unknown_size()}});
  const int64_t rank = x.rank();
  const auto place = [&](int64_t axis) { return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank); };
  Exprs sizes;
  for (int64_t axis = place(start); axis < place(end.value_or(rank)); ++axis)
    sizes.push_back(stored_size(cx, cx.simplify(x.size(static_cast<int>(axis))), dtype));
  return as_query(cx, x, Tensor::vector(dtype, sizes));
}

Tensor count_of(Context& cx, const Tensor& x, DType dtype) {
  return as_query(cx, x, x.ranked() ? Tensor::scalar(dtype, stored_size(cx, x.count(), dtype)) : Tensor(dtype, {}));
}

}  // namespace sw::rules
