#include "ops/rules/sequences.h"

#include <algorithm>

#include "ops/rules/assembling.h"
#include "ops/rules/elements.h"

namespace sw::rules {
namespace {

/// A longer sequence keeps a summary, so that building one item by item stays linear.
constexpr int64_t kMaxItems = 128;

/// The place that a position names, among `count` of them. Requires that there is one.
Expr require_position(Context& cx, Expr position, Expr length, Expr count) {
  cx.require_of(position, length, ge(position, -length) && lt(position, count),
                "the position must lie within the sequence");
  return cx.simplify(select(lt(position, 0), position + length, position));
}

/// The size on one axis of the item at `place`.
Expr item_size(Context& cx, const ItemAxis& axis, Expr place, bool from_data) {
  if (axis.common) return *axis.common;
  if (axis.chunk && axis.total) return cx.simplify(min(*axis.chunk, *axis.total - place * *axis.chunk));
  return cx.fresh("item", from_data ? SymbolKind::Data : SymbolKind::Unknown, meet(axis.bounds, Bounds::at_least(0)));
}

std::vector<ItemAxis> uniform_axes(Context& cx, const Shape& shape, Expr length) {
  std::vector<ItemAxis> axes;
  for (const Expr size : shape) axes.push_back({size, size * length, std::nullopt, cx.bounds(size)});
  return axes;
}

std::optional<int64_t> few(Expr count) { return count.constant() <= kMaxItems ? count.constant() : std::nullopt; }

}  // namespace

Tensor make_sequence(Context& cx, DType dtype, Tensors items) {
  const Contents whole{.length = std::ssize(items), .dtype = dtype, .items = std::move(items)};
  return Tensor::holding(few(whole.length) ? whole : summarized(whole, cx.scope()));
}

Tensor uniform_sequence(Context& cx, Expr length, const Tensor& item) {
  if (const std::optional<int64_t> count = few(length))
    return make_sequence(cx, item.dtype, Tensors(static_cast<size_t>(*count), item.like()));
  Contents contents{.length = length, .dtype = item.dtype};
  if (item.ranked()) contents.axes = uniform_axes(cx, item.sizes(), length);
  return Tensor::holding(std::move(contents));
}

Contents contents_of(Context& cx, const Tensor& sequence) {
  if (sequence.contents) return *sequence.contents;
  cx.unchecked("nothing is known of the sequence");
  return {.length = cx.unknown_size()};
}

Tensor sequence_at(Context& cx, const Tensor& sequence, Expr position) {
  const Contents contents = contents_of(cx, sequence);
  const Expr place = require_position(cx, position, contents.length, contents.length);
  if (contents.items && place.is_constant()) return contents.items->at(static_cast<size_t>(place.offset()));

  const Contents summary = summarized(contents, cx.scope());
  if (!summary.axes) return Tensor::unranked(summary.dtype);
  Shape shape;
  for (const ItemAxis& axis : *summary.axes) {
    const bool from_data =
        cx.kind_of(place) == SymbolKind::Data || cx.kind_of(axis.total.value_or(0)) == SymbolKind::Data;
    shape.push_back(item_size(cx, axis, place, from_data));
  }
  return {summary.dtype, shape};
}

Tensor sequence_insert(Context& cx, const Tensor& sequence, const Tensor& item, std::optional<Expr> position) {
  Contents contents = contents_of(cx, sequence);
  const DType dtype = cx.common_type(Tensor::unranked(contents.dtype), item);
  const Expr place = position ? require_position(cx, *position, contents.length, contents.length + 1) : contents.length;
  if (contents.length == 0) return make_sequence(cx, dtype, {item});
  if (contents.items && place.is_constant()) {
    contents.items->insert(contents.items->begin() + place.offset(), item);
    return make_sequence(cx, dtype, std::move(*contents.items));
  }

  Contents result = summarized(contents, cx.scope());
  result.length += 1;
  result.dtype = dtype;
  if (result.axes && (!item.ranked() || result.axes->size() != item.sizes().size())) result.axes.reset();
  for (int i = 0; result.axes && i < item.rank(); ++i) {
    ItemAxis& axis = (*result.axes)[i];
    if (axis.common && !cx.provably_equal(*axis.common, item.size(i))) axis.common.reset();
    if (axis.total) *axis.total += item.size(i);
    axis.chunk.reset();
    axis.bounds = join(axis.bounds, cx.bounds(item.size(i)));
  }
  return Tensor::holding(std::move(result));
}

Tensor sequence_erase(Context& cx, const Tensor& sequence, std::optional<Expr> position) {
  Contents contents = contents_of(cx, sequence);
  const Expr place = require_position(cx, position.value_or(-1), contents.length, contents.length);
  if (contents.items && place.is_constant()) {
    contents.items->erase(contents.items->begin() + place.offset());
    return make_sequence(cx, contents.dtype, std::move(*contents.items));
  }

  Contents result = summarized(contents, cx.scope());
  result.length -= 1;
  for (size_t i = 0; result.axes && i < result.axes->size(); ++i) {
    ItemAxis& axis = (*result.axes)[i];
    // Whole chunks and a last one, less any one item, are still that.
    if (axis.total && (axis.common || axis.chunk))
      *axis.total -= item_size(cx, axis, place, false);
    else
      axis.total.reset();
  }
  return Tensor::holding(std::move(result));
}

Tensor split_into_chunks(Context& cx, const Tensor& x, int64_t axis, Expr chunk) {
  cx.require(ge(chunk, 1), "the size of a piece must be positive");
  if (!x.ranked()) return cx.unchecked(uniform_sequence(cx, cx.unknown_size(), x), "an input's rank is unknown");
  const int along = cx.normalize_axis(axis, x.rank());
  const Expr whole = x.size(along);
  const Expr length = cx.simplify(ceil_div(whole, chunk));
  if (const std::optional<int64_t> count = few(length)) {
    Exprs sizes(static_cast<size_t>(*count), chunk);
    if (*count > 0) sizes.back() = whole - chunk * (*count - 1);
    return make_sequence(cx, x.dtype, split(cx, x, axis, sizes));
  }
  Contents contents{.length = length, .dtype = x.dtype, .axes = uniform_axes(cx, x.sizes(), length)};
  const bool is_even = cx.provably(divisible(whole, chunk));
  (*contents.axes)[along] = {is_even ? std::optional(chunk) : std::nullopt, whole, chunk,
                             Bounds::between(1, cx.bounds(chunk).upper())};
  return Tensor::holding(std::move(contents));
}

Tensor split_into_pieces(Context& cx, const Tensor& x, int64_t axis, const Tensor& sizes) {
  const Expr length = cx.sizes(sizes, 1, "the sizes of the pieces")[0];
  if (!x.ranked()) return cx.unchecked(uniform_sequence(cx, length, x), "an input's rank is unknown");
  const int along = cx.normalize_axis(axis, x.rank());
  const Expr whole = x.size(along);
  Contents contents{.length = length, .dtype = x.dtype, .axes = uniform_axes(cx, x.sizes(), length)};
  ItemAxis& cut = (*contents.axes)[along];
  if (const ElementRange range = cx.range(sizes); range.low && range.low == range.high) {
    cx.require(eq(length, 0) || ge(*range.low, 0), "a piece's size must not be negative");
    cx.require_equal(whole, *range.low * length, "the pieces must add up to axis {}", along);
    cut = {range.low, whole, std::nullopt, meet(cx.bounds(*range.low), Bounds::at_least(0))};
  } else {
    if (sizes.from_data)
      cx.data_condition(format("the sizes of the pieces add up to {}", cx.scope().present(whole)));
    else
      cx.unchecked("the sizes of the pieces could not be followed");
    cut = {std::nullopt, whole, std::nullopt, Bounds::between(0, cx.bounds(whole).upper())};
  }
  return Tensor::holding(std::move(contents));
}

Tensor unstack_to_sequence(Context& cx, const Tensor& x, int64_t axis) {
  if (!x.ranked()) return cx.unchecked(uniform_sequence(cx, cx.unknown_size(), x), "an input's rank is unknown");
  const int along = cx.normalize_axis(axis, x.rank());
  Shape shape = x.sizes();
  shape.erase(shape.begin() + along);
  const std::optional<int64_t> count = few(x.size(along));
  if (!count) return uniform_sequence(cx, x.size(along), {x.dtype, shape});

  Tensors items = split(cx, x, axis, Exprs(static_cast<size_t>(*count), 1));
  for (Tensor& item : items) item = item.reshaped(shape);
  return make_sequence(cx, x.dtype, std::move(items));
}

Tensor concat_sequence(Context& cx, const Tensor& sequence, int64_t axis, bool new_axis) {
  const Contents contents = contents_of(cx, sequence);
  cx.require(ge(contents.length, 1), "the sequence must not be empty");
  if (contents.items) {
    TensorRefs items;
    for (const Tensor& item : *contents.items) items.push_back(&item);
    return new_axis ? stack(cx, items, axis, EmptyInputs::AreExempt) : concat(cx, items, axis, EmptyInputs::AreExempt);
  }
  if (!contents.axes) return cx.unranked(contents.dtype);

  const auto rank = static_cast<int>(contents.axes->size());
  const int along = cx.normalize_axis(axis, new_axis ? rank + 1 : rank);
  Shape shape;
  for (const ItemAxis& item : *contents.axes) {
    if (!new_axis && std::ssize(shape) == along) {
      const Bounds bounds = meet(item.bounds * cx.bounds(contents.length), Bounds::at_least(0));
      shape.push_back(item.common  ? *item.common * contents.length
                      : item.total ? *item.total
                                   : cx.unknown_size(Bounds::between(bounds.lower(), bounds.upper())));
      continue;
    }
    if (!item.common) cx.unchecked("the items' sizes may differ");
    shape.push_back(item.common ? *item.common : cx.unknown_size(meet(item.bounds, Bounds::at_least(0))));
  }
  if (new_axis) shape.insert(shape.begin() + along, contents.length);
  return {contents.dtype, shape};
}

}  // namespace sw::rules
