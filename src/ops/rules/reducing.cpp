#include "ops/rules/reducing.h"

#include <algorithm>

#include "ops/rules/arithmetic.h"
#include "ops/rules/elements.h"
#include "ops/rules/float_ranges.h"
#include "ops/rules/formulas.h"
#include "ops/rules/padded_parts.h"

namespace sw::rules {
namespace {

Binary operation(Reduction how) {
  switch (how) {
    case Reduction::Sum: return Binary::Add;
    case Reduction::Product: return Binary::Mul;
    case Reduction::Min: return Binary::Min;
    case Reduction::Max: return Binary::Max;
    default: return Binary::Opaque;
  }
}

/// Combines `elements`, laid out as `source`, into a tensor laid out as `kept`.
template <class T, class Combine>
std::vector<T> fold(const std::vector<T>& elements, const Ints& source, const Ints& kept, const Combine& combine) {
  std::vector<T> folded;
  bool whole = !elements.empty();
  size_t next = 0;
  for_each_index(source, [&](Index index) {
    if (!whole) return;
    const auto place = static_cast<size_t>(flat_index(kept, index));
    const T element = elements[next++];
    if (place == folded.size()) return folded.push_back(element);
    const std::optional<T> both = combine(folded[place], element);
    whole = both.has_value();
    folded[place] = both.value_or(element);
  });
  return whole ? folded : std::vector<T>();
}

/// The range of sums of `least..most` elements.
ElementRange sums(Context& cx, const ElementRange& each, DType dtype, Expr least, Expr most) {
  const bool is_uniform = each.low && each.low == each.high;
  ElementRange result = apply(cx, Binary::Mul, each, {least, most, true}, true, dtype);
  result.attained = result.attained && is_uniform;
  return result;
}

}  // namespace

Tensor reduce(Context& cx, Reduction how, const Tensor& x, std::optional<std::span<const int64_t>> axes,
              bool keep_axes) {
  if (!x.ranked()) return axes ? cx.unranked(x.dtype) : keep_axes ? x.like() : Tensor(x.dtype, {});
  const auto reduced = axes ? mark_axes(cx, *axes, x.rank(), true) : SmallVector<bool, 8>(x.sizes().size(), true);
  Shape kept;
  Shape combined;
  Tensor result(x.dtype, {});
  for (int axis = 0; axis < x.rank(); ++axis) {
    kept.push_back(reduced[axis] ? 1 : x.size(axis));
    if (reduced[axis]) combined.push_back(x.size(axis));
    if (!reduced[axis] || keep_axes) result.shape->push_back(kept.back());
  }
  if (how == Reduction::Opaque) return result;

  const Binary op = operation(how);
  if (const std::optional<Ints> small = tracked_shape(x.shape)) {
    result.values =
        fold(x.values, *small, *tracked_shape(kept), [&](Expr a, Expr b) { return apply(cx, op, a, b, x.dtype); });
    // The order of a float sum is the runtime's to choose.
    if (const auto reals = x.real_values(); reals && (how == Reduction::Min || how == Reduction::Max))
      result.reals = fold(*reals, *small, *tracked_shape(kept),
                          [&](Real a, Real b) { return apply(cx, op, a, b, precision_of(x.dtype)); });
  }
  if (is_float(x.dtype) && how == Reduction::Sum)
    result.float_range = sum_range(cx, x, product(combined));
  else if (x.float_range.says_something() && how != Reduction::Product && cx.provably(!is_empty(combined)) &&
           !x.float_range.may_be_nan)
    result.float_range = x.float_range;
  if (!is_integer_or_bool(x.dtype) || !result.values.empty()) return result;

  if (how == Reduction::Sum) {
    result.range = sums(cx, cx.range(x), x.dtype, product(combined), product(combined));
  } else if (how == Reduction::Product) {
    if (product(combined) == 0) result.range = {1, 1, true};
  } else if (cx.provably(!is_empty(combined))) {
    const ElementRange each = tightest_range(cx, x);
    const std::optional<Expr> end = how == Reduction::Min ? each.low : each.high;
    result.range =
        each.attained && product(kept) == 1 ? ElementRange{end, end, true} : ElementRange{each.low, each.high};
  }
  return result;
}

Tensor reduce_unknown_axes(Context& cx, const Tensor& x, std::optional<int64_t> count, bool keep_axes) {
  cx.unchecked("the axes are unknown");
  if (!x.ranked() || (!keep_axes && count != 1)) return Tensor::unranked(x.dtype);
  if (!keep_axes) return {x.dtype, cx.unknown_shape(std::max(x.rank() - 1, 0))};
  Shape shape;
  for (const Expr size : x.sizes()) shape.push_back(cx.unknown_size(join(cx.bounds(size), Bounds::exactly(1))));
  return {x.dtype, shape};
}

Tensor arg_extreme(Context& cx, const Tensor& x, int64_t axis, bool keep_axis, DType dtype) {
  if (!x.ranked()) return cx.unranked(dtype);
  const Expr size = x.size(cx.normalize_axis(axis, x.rank()));
  const Tensor reduced = reduce(cx, Reduction::Opaque, x, std::span(&axis, 1), keep_axis);
  cx.require(ge(size, 1) || is_empty(reduced.sizes()), "an empty axis has no extreme");
  return indices_below(dtype, reduced.shape, size);
}

Tensor cumulative_sum(Context& cx, const Tensor& x, int64_t axis, bool exclusive, bool reverse) {
  if (!x.ranked()) return cx.unranked(x.dtype);
  const Expr size = x.size(cx.normalize_axis(axis, x.rank()));
  Tensor result = x.like();
  if (!is_integer(x.dtype)) return result;
  if (x.from_data) cx.counts_tokens();

  if (!x.values.empty() && size == x.count()) {
    std::optional<Expr> total = 0;
    result.values = x.values;
    for (size_t i = 0; i < x.values.size() && total; ++i) {
      Expr& value = result.values[reverse ? x.values.size() - 1 - i : i];
      const Expr before = *total;
      total = apply(cx, Binary::Add, before, value, x.dtype);
      value = exclusive ? before : total.value_or(0);
    }
    return total ? result : x.like();
  }
  const auto up_to = [&](const ElementRange& each, Expr count) {
    return exclusive ? sums(cx, each, x.dtype, 0, count - 1) : sums(cx, each, x.dtype, 1, count);
  };
  result.range = up_to(cx.range(x), size);
  // Zeros around a part add nothing to the sums within it.
  if (has_parts_in_place(x) && x.parts->filler.low == 0 && x.parts->filler.high == 0) {
    PaddedParts parts = *x.parts;
    parts.own = up_to(parts.own, parts.inner[cx.normalize_axis(axis, x.rank())]);
    parts.filler = {result.range.low, result.range.high};
    result.parts = std::make_shared<const PaddedParts>(std::move(parts));
  }
  return result;
}

}  // namespace sw::rules
