#include "ops/rules/selecting.h"

#include <algorithm>

#include "ops/rules/arithmetic.h"
#include "ops/rules/elements.h"
#include "ops/rules/formulas.h"

namespace sw::rules {
namespace {

/// Each analysis reads them anew.
constexpr int64_t kMaxCountedElements = int64_t{1} << 22U;

/// `x` with one axis of another size, or with no axis given a vector of that size.
std::optional<Shape> with_size(const Tensor& x, std::optional<int> axis, Expr size) {
  if (!axis) return Shape{size};
  Shape shape = x.sizes();
  shape[*axis] = size;
  return shape;
}

}  // namespace

Expr count_nonzero(Context& cx, const Tensor& x) {
  if (!x.ranked()) return cx.data_size("nonzero", std::nullopt);
  if (const std::optional<Ints> numbers = x.constant_values())
    return std::ssize(*numbers) - std::count(numbers->begin(), numbers->end(), 0);
  if (x.constant && x.constant->count() <= kMaxCountedElements) {
    if (const auto numbers = x.constant->integers()) return std::ssize(*numbers) - std::ranges::count(*numbers, 0);
    if (const auto numbers = x.constant->reals()) return std::ssize(*numbers) - std::ranges::count(*numbers, 0.0);
  }
  if (!x.values.empty() && !x.from_data) {
    Expr count = 0;
    for (const Expr value : x.values) count += indicator(ne(value, 0));
    return count;
  }
  if (is_integer_or_bool(x.dtype)) {
    const auto is_set = [&](const ElementRange& range) {
      const std::optional<Expr> truth = apply(cx, Binary::NotEqual, range, {0, 0, true}, true, x.dtype).low;
      return truth ? truth->constant() : std::nullopt;
    };
    if (const std::optional<int64_t> all = is_set(cx.range(x))) return *all * x.count();
    const std::optional<int64_t> own = x.parts ? is_set(x.parts->own) : std::nullopt;
    if (const std::optional<int64_t> filler = own ? is_set(x.parts->filler) : std::nullopt)
      return *own * product(x.parts->inner) + *filler * (x.count() - product(x.parts->inner));
  }
  if (const FloatRange range = x.float_range; !range.may_be_nan && (range.low > 0 || range.high < 0)) return x.count();
  if (const std::optional<Expr> count = x.formula ? count_nonzero_by_formula(cx, x) : std::nullopt) return *count;
  return cx.data_size("nonzero", x.count());
}

Tensor nonzero(Context& cx, const Tensor& x) {
  const Expr count = cx.simplify(count_nonzero(cx, x));
  if (!x.ranked()) return {DType::Int64, {cx.unknown_size(), count}};
  Expr longest = 1;
  for (const Expr size : x.sizes()) longest = x.rank() == 1 ? size : max(longest, size);
  Tensor result = indices_below(DType::Int64, Shape{std::max(x.rank(), 1), count}, longest);
  if (const std::optional<Ints> numbers =
          tracked_shape(result.shape) && x.rank() > 0 ? x.constant_values() : std::nullopt) {
    for (int axis = 0; axis < x.rank(); ++axis) {
      size_t next = 0;
      for_each_index(*x.static_shape(), [&](Index index) {
        if ((*numbers)[next++] != 0) result.values.emplace_back(index[axis]);
      });
    }
    return result;
  }
  if (x.rank() != 1 || count != x.size(0)) return result;

  // Old exporters count from 0 to `n` by asking for the places of `n` ones.
  result.range.attained = true;
  result.formula = cx.place();
  return result;
}

Tensor compress(Context& cx, const Tensor& x, const Tensor& mask, std::optional<int64_t> axis) {
  if (!x.ranked()) return axis ? cx.unranked(x.dtype) : Tensor(x.dtype, {cx.data_size("compress", std::nullopt)});
  const std::optional<int> along = axis ? std::optional(cx.normalize_axis(*axis, x.rank())) : std::nullopt;
  const Expr size = along ? x.size(*along) : x.count();
  // Entries of the mask beyond the axis are ignored.
  const bool is_all_read = mask.ranked() && cx.provably(le(mask.count(), size));
  const Expr count =
      is_all_read ? count_nonzero(cx, mask) : cx.data_size("compress", mask.ranked() ? min(size, mask.count()) : size);
  return drawn_from(cx, x, with_size(x, along, count), Keeps::Some);
}

Tensors unique(Context& cx, const Tensor& x, std::optional<int64_t> axis, DType index_type) {
  const bool is_known = x.ranked();
  const std::optional<int> along = axis && is_known ? std::optional(cx.normalize_axis(*axis, x.rank())) : std::nullopt;
  const Expr size = !is_known ? cx.unknown_size() : along ? x.size(*along) : x.count();
  const Expr count = cx.data_size("unique", size, cx.simplify(min(size, 1)));
  Tensor counts(index_type, {count});
  counts.range = {1, size};
  return {axis && !is_known ? cx.unranked(x.dtype) : drawn_from(cx, x, with_size(x, along, count), Keeps::All),
          indices_below(index_type, Shape{count}, size), indices_below(index_type, Shape{size}, count), counts};
}

Tensors top_k(Context& cx, const Tensor& x, Expr k, int64_t axis, DType index_type) {
  if (!x.ranked()) return {cx.unranked(x.dtype), Tensor::unranked(index_type)};
  const int along = cx.normalize_axis(axis, x.rank());
  cx.require(ge(k, 0), "k must not be negative");
  cx.require_of(k, x.size(along), le(k, x.size(along)), "k must not exceed axis {}", along);
  const std::optional<Shape> shape = with_size(x, along, k);
  return {drawn_from(cx, x, shape, Keeps::Some), indices_below(index_type, shape, x.size(along))};
}

Expr count_kept_boxes(Context& cx, Expr groups, Expr boxes, Expr limit) {
  // A limit that large stands for none.
  constexpr int64_t kNoLimit = int64_t{1} << 62U;
  const Expr each = limit.constant() >= kNoLimit ? boxes : cx.simplify(min(boxes, max(limit, 0)));
  return cx.data_size("kept", groups * each);
}

}  // namespace sw::rules
