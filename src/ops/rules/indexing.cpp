#include "ops/rules/indexing.h"

#include <algorithm>
#include <limits>

#include "analysis/normalize.h"
#include "ops/rules/conditions.h"
#include "ops/rules/elements.h"
#include "ops/rules/formulas.h"

namespace sw::rules {
namespace {

/// An end of a slice, counted from the front. One far beyond either side of the axis, as exporters
/// write for "open", becomes the nearest place beyond it, which keeps the arithmetic small.
Expr from_front(Context& cx, Expr end, Expr size) {
  constexpr int64_t kFar = std::numeric_limits<int32_t>::max();
  if (const std::optional<int64_t> c = end.constant(); c && (*c >= kFar || *c <= -kFar)) {
    const Wide distance = *c < 0 ? -Wide{*c} : *c;
    const Wide most = cx.bounds(size).upper();
    if (most >= Bounds::kInfinity && distance < (Wide{1} << 62U)) cx.note_assumption("unbounded sizes fit int32");
    if (most < distance || most >= Bounds::kInfinity) return *c < 0 ? Expr(-1) : size;
  }
  const Truth negative = cx.decide(lt(end, 0));
  if (negative == Truth::Unknown) return select(lt(end, 0), end + size, end);
  return negative == Truth::True ? end + size : end;
}

/// Each index as a place on an axis of `size`, if it is a known number.
std::optional<int64_t> place_of(const Tensor& indices, int64_t flat, int64_t size) {
  if (indices.values.empty() || !indices.values[flat].is_constant()) return std::nullopt;
  const int64_t index = indices.values[flat].offset();
  return index < -size || index >= size ? std::nullopt : std::optional(index < 0 ? index + size : index);
}

/// The exact range of each of the `count` coordinates of a constant table of indices, or none.
std::vector<ElementRange> constant_coordinates(const Tensor& indices, size_t count) {
  constexpr int64_t kMaxScanned = 1 << 20;
  if (!indices.constant || !indices.values.empty() || indices.constant->count() > kMaxScanned) return {};
  const Ints numbers = indices.constant->integers().value_or(Ints());
  std::vector<ElementRange> ranges;
  for (size_t k = 0; k < count && k < numbers.size(); ++k) {
    int64_t least = numbers[k];
    int64_t greatest = least;
    for (size_t at = k; at < numbers.size(); at += count) {
      least = std::min(least, numbers[at]);
      greatest = std::max(greatest, numbers[at]);
    }
    ranges.push_back({least, greatest, true});
  }
  return ranges;
}

/// Requires the last axis of `indices` to hold places on `sizes`, one coordinate each.
void require_coordinates(Context& cx, const Tensor& indices, std::span<const Expr> sizes, NegativeIndex negative,
                         Cond reached, const TensorRefs& columns) {
  const std::vector<ElementRange> scanned = constant_coordinates(indices, sizes.size());
  for (size_t k = 0; k < sizes.size(); ++k) {
    if (columns.size() == sizes.size()) {
      require_indices(cx, *columns[k], sizes[k], negative, reached && !is_empty(indices.sizes()));
      continue;
    }
    Shape shape = indices.sizes();
    shape.back() = 1;
    const auto coordinate = [&](const Ints& source, Index index) {
      return flat_index(source, index) + static_cast<int64_t>(k);
    };
    Tensor column = drawn_from(cx, indices, shape, sizes.size() == 1 ? Keeps::All : Keeps::Some, coordinate);
    column.from_data = indices.from_data;
    if (k < scanned.size()) column.range = scanned[k];
    require_indices(cx, column, sizes[k], negative, reached);
  }
}

/// The number of coordinates in each index of `gather_nd` or `scatter_nd`, if it is known.
std::optional<int> coordinate_count(Context& cx, const Tensor& x, const Tensor& indices, int64_t batch_axes) {
  if (!x.ranked() || !indices.ranked()) return std::nullopt;
  cx.expect(batch_axes >= 0 && batch_axes < indices.rank(), "the indices need an axis of coordinates");
  const std::optional<int64_t> count = cx.simplify(indices.size(-1)).constant();
  cx.expect(count.value_or(0) <= x.rank() - batch_axes, "an index has more coordinates than the input has axes");
  return count;
}

}  // namespace

Extent slice_extent(Context& cx, Expr size, const SliceAxis& slice) {
  cx.require(ne(slice.step, 0), "a step must not be 0");
  const Truth forward = cx.decide(gt(slice.step, 0));
  if (forward == Truth::Unknown) return {cx.unknown_size(), cx.data_size("slice", size)};

  // Any step longer than the axis takes one element.
  constexpr int64_t kLongest = int64_t{1} << 62U;
  const Expr step = slice.step.is_constant() ? clamp(slice.step, -kLongest, kLongest) : slice.step;
  if (forward == Truth::True) {
    const Expr first = slice.start ? cx.simplify(max(from_front(cx, *slice.start, size), 0)) : 0;
    const Expr stop = slice.end ? cx.simplify(min(from_front(cx, *slice.end, size), size)) : size;
    return {first, cx.simplify(ceil_div(cx.simplify(max(stop - first, 0)), step))};
  }
  Expr first = slice.start ? from_front(cx, *slice.start, size) : size;
  first = cx.simplify(min(slice.clamps_start_inside ? max(first, 0) : first, size - 1));
  const Expr stop = slice.end ? cx.simplify(max(from_front(cx, *slice.end, size), -1)) : -1;
  return {first, cx.simplify(ceil_div(cx.simplify(max(first - stop, 0)), -step))};
}

Tensor slice(Context& cx, const Tensor& x, std::span<const SliceAxis> slices) {
  if (!x.ranked()) return cx.unranked(x.dtype);
  Shape shape = x.sizes();
  Exprs firsts(shape.size(), 0);
  Exprs steps(shape.size(), 1);
  SmallVector<bool, 8> seen(shape.size(), false);
  for (const SliceAxis& one : slices) {
    const int axis = cx.normalize_axis(one.axis, x.rank());
    cx.expect(!std::exchange(seen[axis], true), "axis {} is named twice", axis);
    const Extent extent = slice_extent(cx, cx.simplify(shape[axis]), one);
    shape[axis] = extent.count;
    firsts[axis] = extent.first;
    steps[axis] = one.step;
  }
  const Keeps keeps = shape == x.sizes() ? Keeps::All : Keeps::Some;
  Tensor result = drawn_from(cx, x, shape, keeps, [&](const Ints& source, Index index) -> std::optional<int64_t> {
    Ints place;
    for (size_t axis = 0; axis < index.size(); ++axis) {
      const std::optional<int64_t> at = (firsts[axis] + steps[axis] * index[axis]).constant();
      if (!at) return std::nullopt;
      place.push_back(*at);
    }
    return flat_index(source, place);
  });
  for (int axis = 0; x.formula && axis < x.rank(); ++axis)
    if (lies_along(x, axis)) result.formula = formula_at(cx, x, firsts[axis] + steps[axis] * cx.place());
  return result;
}

void require_indices(Context& cx, const Tensor& indices, Expr size, NegativeIndex negative, Cond reached) {
  if (indices.static_count() == 0) return;
  const Expr least = negative == NegativeIndex::CountsFromEnd ? -size : 0;
  const auto require_between = [&](Expr low, Expr high, Cond exempt) {
    if (cx.notes_limit(exempt || lt(high, size))) return;
    cx.require_of(high, size, exempt || lt(high, size), "an index must be below the size of its axis");
    cx.require_of(low, size, exempt || ge(low, least), "a negative index must stay within its axis");
  };
  const auto is_named = [&](Expr e) { return !has_unnamed_element(cx.scope(), e.symbols()); };
  if (indices.has_values() && std::ranges::all_of(indices.values, is_named)) {
    if (const ElementRange ends = cx.range(indices); ends.attained)
      return require_between(*ends.low, *ends.high, !reached);
    for (const Expr index : indices.values) require_between(index, index, !reached);
    return;
  }
  if (!indices.ranked()) return cx.unchecked("the rank of the indices is unknown");

  const Cond exempt = !reached || is_empty(indices.sizes());
  const auto is_exact = [&](const ElementRange& r) { return r.attained && is_named(*r.low) && is_named(*r.high); };
  if (indices.parts && is_exact(indices.parts->own))
    require_between(*indices.parts->own.low, *indices.parts->own.high, exempt || is_empty(indices.parts->inner));
  const ElementRange ends = tightest_range(cx, indices);
  if (ends.low && ends.high) {
    if (is_exact(ends)) return require_between(*ends.low, *ends.high, exempt);
    if (cx.provably(exempt || (ge(*ends.low, least) && lt(*ends.high, size)))) return;
  }
  cx.require(exempt || ge(size, 1), "an empty axis has no place to index");
  // Whatever the data are, no index lies outside the ends.
  if (ends.low && is_named(*ends.low))
    cx.require_of(*ends.low, size, exempt || lt(*ends.low, size), "an index must be below the size of its axis");
  if (indices.from_data && ends.high) cx.counts_tokens();
  if (indices.from_data)
    cx.data_condition(format("each index lies in {}..{}", cx.scope().present(cx.simplify(least)),
                             cx.scope().present(cx.simplify(size - 1))));
  else if (cx.possibly(!exempt))
    cx.unchecked("the indices could not be followed");
}

Tensor gather(Context& cx, const Tensor& x, const Tensor& indices, int64_t axis, NegativeIndex negative,
              int64_t batch_axes) {
  if (!x.ranked() || !indices.ranked()) return cx.unranked(x.dtype);
  const int along = cx.normalize_axis(axis, x.rank());
  cx.expect(batch_axes >= 0 && batch_axes <= std::min(along, indices.rank()), "there cannot be {} batch axes",
            batch_axes);
  require_indices(cx, indices, x.size(along), negative);

  const std::span<const Expr> sizes = x.sizes();
  Shape shape(sizes.first(along));
  for (int batch = 0; batch < batch_axes; ++batch)
    shape[batch] = cx.require_equal(sizes[batch], indices.size(batch), "batch axis {} must agree", batch);
  shape.append(indices.sizes().span().subspan(batch_axes));
  shape.append(sizes.subspan(along + 1));
  if (x.formula && batch_axes == 0 && lies_along(x, along)) {
    Tensor result = drawn_from(cx, x, std::move(shape), Keeps::Some);
    gather_by_formula(cx, x, indices, result);
    return result;
  }
  return drawn_from(
      cx, x, std::move(shape), Keeps::Some, [&](const Ints& source, Index index) -> std::optional<int64_t> {
        if (batch_axes != 0 || indices.values.empty()) return std::nullopt;
        const auto at =
            place_of(indices, flat_index(*indices.static_shape(), index.subspan(along, indices.rank())), source[along]);
        if (!at) return std::nullopt;
        Ints place(index.first(along));
        place.push_back(*at);
        place.append(index.subspan(along + indices.rank()));
        return flat_index(source, place);
      });
}

Tensor gather_elements(Context& cx, const Tensor& x, const Tensor& indices, int64_t axis) {
  if (!x.ranked()) return cx.unchecked(indices.like(x.dtype), "an input's rank is unknown");
  const int along = cx.normalize_axis(axis, x.rank());
  const Shape shape = cx.sizes(indices, x.rank(), "the indices");
  for (int other = 0; other < x.rank(); ++other)
    if (other != along)
      cx.require_of(shape[other], x.size(other), le(shape[other], x.size(other)),
                    "the indices must not exceed the input on axis {}", other);
  require_indices(cx, indices, x.size(along), NegativeIndex::CountsFromEnd);
  return drawn_from(cx, x, shape, Keeps::Some, [&](const Ints& source, Index index) -> std::optional<int64_t> {
    const auto at = indices.values.empty()
                        ? std::nullopt
                        : place_of(indices, flat_index(*indices.static_shape(), index), source[along]);
    if (!at) return std::nullopt;
    Ints place(index);
    place[along] = *at;
    return flat_index(source, place);
  });
}

Tensor gather_nd(Context& cx, const Tensor& x, const Tensor& indices, int64_t batch_axes, NegativeIndex negative,
                 const TensorRefs& columns) {
  const std::optional<int> count = coordinate_count(cx, x, indices, batch_axes);
  if (!count) return cx.unranked(x.dtype);
  const std::span<const Expr> sizes = x.sizes();
  presume_filled(cx, Shape(sizes.subspan(batch_axes, *count)));
  require_coordinates(cx, indices, sizes.subspan(batch_axes, *count), negative, !is_empty(sizes), columns);

  Shape shape(indices.sizes().span().first(indices.rank() - 1));
  for (int batch = 0; batch < batch_axes; ++batch)
    unchecked_unless(cx, eq(sizes[batch], shape[batch]) && ge(sizes[batch], 1),
                     "the batch axes agree, and are not empty");
  shape.append(sizes.subspan(batch_axes + *count));
  return drawn_from(cx, x, shape, Keeps::Some);
}

Tensor scatter_elements(Context& cx, const Tensor& x, const Tensor& indices, const Tensor& updates, int64_t axis,
                        Update update) {
  const Tensor gathered = gather_elements(cx, x, indices, axis);
  if (gathered.ranked()) cx.require_shape(&updates, gathered.sizes(), "the updates");
  Tensor result = x.like(cx.common_type(x, updates));
  if (update == Update::Replaces && is_integer_or_bool(result.dtype))
    result.range = hull(cx, cx.range(x), cx.range(updates));
  return result;
}

Tensor scatter_nd(Context& cx, const Tensor& x, const Tensor& indices, const Tensor& updates, Update update,
                  NegativeIndex negative, const TensorRefs& columns) {
  const Tensor gathered = gather_nd(cx, x, indices, 0, negative, columns);
  if (gathered.ranked()) cx.require_shape(&updates, gathered.sizes(), "the updates");
  if (x.ranked()) presume_filled(cx, x.sizes());
  Tensor result = x.like(cx.common_type(x, updates));
  if (update == Update::Combines || !is_integer_or_bool(result.dtype)) return result;

  // Exporters set one entry of a shape this way.
  const auto at = x.values.empty() || x.rank() != 1 || indices.values.size() != 1 || updates.values.size() != 1
                      ? std::nullopt
                      : place_of(indices, 0, std::ssize(x.values));
  if (at) {
    result.values = x.values;
    result.values[*at] = updates.values[0];
  } else {
    result.range = hull(cx, cx.range(x), cx.range(updates));
  }
  return result;
}

}  // namespace sw::rules
