#include "ops/rules/elements.h"

#include <algorithm>

#include "analysis/float_range.h"
#include "analysis/normalize.h"

namespace sw::rules {
namespace {

/// A small piece is cut out of a constant only if the constant has at most this many elements.
constexpr int64_t kMaxSourceElements = 4096;

std::vector<Expr> source_values(const Tensor& x) {
  if (!x.values.empty() || !x.constant || x.constant->count() > kMaxSourceElements) return x.values;
  const std::optional<Ints> numbers = x.constant->integers();
  return numbers ? std::vector<Expr>(numbers->begin(), numbers->end()) : std::vector<Expr>();
}

bool fits_or_is_assumed_to(Context& cx, const Bounds& bounds, DType dtype) {
  if (bounds.within(Bounds::between(lowest(dtype), highest(dtype)))) return true;
  const bool low_is_fine =
      bounds.lower() >= lowest(dtype) || (bounds.lower() <= -Bounds::kInfinity && is_signed(dtype));
  const bool high_is_fine = bounds.upper() <= highest(dtype) || bounds.upper() >= Bounds::kInfinity;
  // What starts out near the type's limit, as a size added to a sentinel does, will not fit for long.
  const bool has_room = bounds.lower() <= highest(dtype) / 2 && bounds.upper() >= lowest(dtype) / 2;
  if (bit_width(dtype) < 32 || !low_is_fine || !high_is_fine || !has_room) return false;
  if (bit_width(dtype) < 64) cx.note_assumption(format("unbounded sizes fit {}", dtype));
  return true;
}

}  // namespace

std::optional<Ints> tracked_shape(const std::optional<Shape>& shape) {
  if (!shape) return std::nullopt;
  Ints numbers;
  int64_t count = 1;
  for (const Expr size : *shape) {
    if (!size.is_constant() || size.offset() <= 0 || size.offset() > kMaxTrackedElements / count) return std::nullopt;
    count *= size.offset();
    numbers.push_back(size.offset());
  }
  return numbers;
}

void for_each_index(const Ints& shape, FunctionRef<void(Index)> visit) {
  if (std::find(shape.begin(), shape.end(), 0) != shape.end()) return;
  for (Ints index(shape.size(), 0);;) {
    visit(index);
    size_t axis = shape.size();
    while (axis > 0 && ++index[axis - 1] == shape[axis - 1]) index[--axis] = 0;
    if (axis == 0) return;
  }
}

int64_t flat_index(const Ints& shape, Index index) {
  const Index aligned = index.last(shape.size());
  int64_t flat = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) flat = flat * shape[axis] + (shape[axis] == 1 ? 0 : aligned[axis]);
  return flat;
}

Tensor drawn_from(Context& cx, const Tensor& x, std::optional<Shape> shape, Keeps keeps) {
  Tensor result(x.dtype, std::move(shape), {});
  if (is_float(x.dtype)) result.float_range = float_range(cx.scope(), x);
  if (!is_integer_or_bool(x.dtype)) return result;
  result.range = cx.range(x);
  result.range.attained =
      result.range.low && (result.range.low == result.range.high || (result.range.attained && keeps == Keeps::All));
  return result;
}

Tensor drawn_from(Context& cx, const Tensor& x, Shape shape, Keeps keeps,
                  FunctionRef<std::optional<int64_t>(const Ints& source, Index)> place) {
  const std::optional<Ints> target = tracked_shape(shape);
  const std::optional<Ints> source = target ? x.static_shape() : std::nullopt;
  if (!source) return drawn_from(cx, x, std::move(shape), keeps);

  Tensor result(x.dtype, shape);
  const auto draw = [&](const auto& from, auto& to) {
    bool whole = !from.empty();
    if (whole) {
      for_each_index(*target, [&](Index index) {
        const std::optional<int64_t> flat = whole ? place(*source, index) : std::nullopt;
        whole = flat && *flat >= 0 && *flat < std::ssize(from);
        if (whole) to.push_back(from[*flat]);
      });
    }
    return whole;
  };
  const bool drawn = is_integer_or_bool(x.dtype) ? draw(source_values(x), result.values)
                                                 : draw(x.real_values().value_or(std::vector<Real>()), result.reals);
  return drawn ? result : drawn_from(cx, x, std::move(shape), keeps);
}

Tensor spread_to(Context& cx, const Tensor& x, Shape shape) {
  if ((x.formula || x.parts) && x.shape == shape) return x.reshaped(std::move(shape));
  return drawn_from(cx, x, std::move(shape), Keeps::All,
                    [](const Ints& source, Index index) { return flat_index(source, index); });
}

ElementRange hull(Context& cx, const ElementRange& a, const ElementRange& b) {
  ElementRange both;
  if (a.low && b.low) both.low = cx.simplify(min(*a.low, *b.low));
  if (a.high && b.high) both.high = cx.simplify(max(*a.high, *b.high));
  return both;
}

Bounds bounds_of(Context& cx, const ElementRange& range) {
  const Bounds bounds = Bounds::between(range.low ? cx.bounds(*range.low).lower() : -Bounds::kInfinity,
                                        range.high ? cx.bounds(*range.high).upper() : Bounds::kInfinity);
  return bounds.is_empty() ? Bounds() : bounds;
}

Tensor indices_below(DType dtype, std::optional<Shape> shape, Expr size) {
  Tensor result(dtype, std::move(shape), {});
  result.range = {0, size - 1};
  return result;
}

std::optional<Expr> stored_as(Context& cx, Expr value, DType dtype) {
  if (dtype == DType::Int64 && value.is_constant()) return value;
  const Bounds bounds = cx.bounds(value);
  if (fits_or_is_assumed_to(cx, bounds, dtype)) return value;
  if (bit_width(dtype) == 64 || has_unnamed_element(cx.scope(), value.symbols())) return std::nullopt;
  const auto least = static_cast<int64_t>(lowest(dtype));
  const int64_t period = int64_t{1} << bit_width(dtype);
  return value.is_constant() ? floor_mod(floor_mod(value, period) - least, period) + least
                             : floor_mod(value - least, period) + least;
}

ElementRange stored_as(Context& cx, const ElementRange& range, DType dtype) {
  if (!range.low && !range.high) return range;
  // An open end here is data that may be anything, and so may wrap.
  return range.low && range.high && fits_or_is_assumed_to(cx, bounds_of(cx, range), dtype) ? range : ElementRange();
}

Cond is_empty(std::span<const Expr> shape) {
  SmallVector<Cond> zeros;
  for (const Expr size : shape) zeros.push_back(le(size, 0));
  return any_of(zeros);
}

SmallVector<bool, 8> mark_axes(Context& cx, std::span<const int64_t> axes, int rank, bool may_repeat) {
  SmallVector<bool, 8> marked(static_cast<size_t>(rank), false);
  for (const int64_t axis : axes)
    cx.expect(!std::exchange(marked[cx.normalize_axis(axis, rank)], true) || may_repeat, "axis {} is named twice",
              axis);
  return marked;
}

}  // namespace sw::rules
