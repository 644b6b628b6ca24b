#include "rewrite/simplify/compound/lanes.h"

#include <algorithm>

#include "rewrite/simplify/passes.h"

namespace sw {
namespace {

constexpr int kMostTracedNodes = 64;

bool ends_in(const Tensor& tensor, int64_t width) {
  return tensor.ranked() && tensor.rank() > 0 && tensor.size(-1) == width;
}

}  // namespace

const Lanes& LaneTracer::of(ValueId value, int64_t width) {
  if (const auto found = known_.find({value, width}); found != known_.end()) return found->second;
  std::optional<Lanes> lanes =
      width <= kMostLanes && ++traced_ <= kMostTracedNodes ? trace(value, width) : std::nullopt;
  if (!lanes) lanes = alike(value, width, [](int64_t, int64_t) { return false; });
  return known_[{value, width}] = std::move(*lanes);
}

/// The lanes of a source. Each stands for the first that it equals.
Lanes LaneTracer::alike(ValueId value, int64_t width, FunctionRef<bool(int64_t, int64_t)> are_equal) const {
  Lanes lanes;
  for (int64_t index = 0; index < width; ++index) {
    int64_t first = 0;
    while (first < index && !are_equal(first, index)) ++first;
    lanes.push_back({value, width, first});
  }
  return lanes;
}

std::optional<LaneTracer::Cut> LaneTracer::cut(ValueId value, int64_t width, int64_t axis) const {
  const Tensor& tensor = w_.facts[value];
  if (!tensor.ranked() || axis >= tensor.rank()) return std::nullopt;
  const int64_t inner = product(tensor.sizes().span().subspan(axis + 1)).constant().value_or(0);
  const int64_t size = tensor.size(static_cast<int>(axis)).constant().value_or(0);
  if (inner <= 0 || size <= 0 || width % inner != 0 || width / inner % size != 0) return std::nullopt;
  return Cut{width / inner / size, size, inner};
}

std::optional<Lanes> LaneTracer::trace(ValueId value, int64_t width) {
  if (const Constant* constant = w_.facts[value].constant) {
    const std::optional<std::string_view> bytes = constant->bytes();
    const int64_t each = bit_width(constant->dtype) / 8;
    if (!bytes || each == 0 || constant->count() % width != 0) return std::nullopt;
    return alike(value, width, [&](int64_t a, int64_t b) {
      if (b - a != 1 && 2 * (b - a) != width) return false;  // Only these pairs are ever turned together.
      for (int64_t row = 0; row < constant->count(); row += width)
        if (bytes->substr((row + a) * each, each) != bytes->substr((row + b) * each, each)) return false;
      return true;
    });
  }
  const NodeId node = w_.producer(value);
  if (!node || !w_.facts[value].ranked() || !w_.facts[w_.input(node)].ranked()) return std::nullopt;
  if (is_view(w_, node)) return of(w_.input(node), width);
  if (w_.match->real_function(node) == RealFunction::Negation) {
    Lanes lanes = of(w_.input(node), width);
    for (Lane& lane : lanes) lane = -lane;
    return lanes;
  }
  const Form form = w_.match->form(node);
  if (form == Form::Concat) return joined(node, width);
  if (std::optional<Lanes> lanes = form == Form::Transpose ? joined_and_transposed(node, width) : std::nullopt)
    return lanes;
  std::optional<Lanes> moved =
      form == Form::Expand || form == Form::Tile ? repeated(value, width) : sliced(value, width);
  return moved ? moved : mapped(value, width);
}

std::optional<Lanes> LaneTracer::joined(NodeId node, int64_t width) {
  const std::optional<Concatenation> concat = w_.match->concatenation(node);
  const std::optional<Cut> whole = concat ? cut(w_.output(node), width, concat->axis) : std::nullopt;
  if (!whole) return std::nullopt;
  Lanes lanes;
  for (int64_t outer = 0; outer < whole->outer; ++outer) {
    for (size_t i = 0; i < concat->count; ++i) {
      const Tensor& part = w_.facts[w_.input(node, i)];
      const int64_t size = part.ranked() ? part.size(static_cast<int>(concat->axis)).constant().value_or(0) : 0;
      if (size == 0) return std::nullopt;
      const int64_t run = size * whole->inner;
      const Lanes& own = of(w_.input(node, i), whole->outer * run);
      lanes.insert(lanes.end(), own.begin() + outer * run, own.begin() + (outer + 1) * run);
    }
  }
  return lanes;
}

/// A tensor joined to itself along the axis that then becomes the last.
std::optional<Lanes> LaneTracer::joined_and_transposed(NodeId transpose, int64_t width) const {
  const NodeId node = w_.producer(w_.input(transpose), Form::Concat);
  const std::optional<Concatenation> concat = node ? w_.match->concatenation(node) : std::nullopt;
  const std::optional<Ints> order = w_.match->permutation(transpose);
  if (!concat || !order || order->back() != concat->axis || concat->count != 2 ||
      w_.input(node, 0) != w_.input(node, 1) || !ends_in(w_.facts[w_.output(transpose)], width))
    return std::nullopt;
  return alike(w_.output(transpose), width, [&](int64_t a, int64_t b) { return 2 * (b - a) == width; });
}

/// Index `i` on an axis of the value is index `first + i*step` of its producer's input, counted round.
std::optional<Lanes> LaneTracer::picked(ValueId value, int64_t width, int64_t axis, int64_t first, int64_t step) {
  const ValueId x = w_.input(w_.model[value].producer);
  const std::optional<Cut> part = cut(value, width, axis);
  const int64_t size = w_.facts[x].size(static_cast<int>(axis)).constant().value_or(0);
  if (!part || size == 0 || size > kMostLanes / (part->outer * part->inner) || step > size) return std::nullopt;
  const Lanes& whole = of(x, part->outer * size * part->inner);
  Lanes lanes;
  for (int64_t outer = 0; outer < part->outer; ++outer) {
    for (int64_t i = 0; i < part->size; ++i) {
      const auto start = whole.begin() + (outer * size + (first + i * step) % size) * part->inner;
      lanes.insert(lanes.end(), start, start + part->inner);
    }
  }
  return lanes;
}

std::optional<Lanes> LaneTracer::sliced(ValueId value, int64_t width) {
  const NodeId node = w_.model[value].producer;
  const Tensor& x = w_.facts[w_.input(node)];
  const Form form = w_.match->form(node);
  if (const std::optional<int64_t> axis = w_.match->picked_axis(node); axis && form == Form::Split) {
    Expr first = 0;
    for (const ValueId earlier : w_.model[node].outputs.span().first(w_.model[value].port)) {
      if (!w_.facts[earlier].ranked()) return std::nullopt;
      first = first + w_.facts[earlier].size(static_cast<int>(*axis));
    }
    return first.is_constant() ? picked(value, width, *axis, first.offset(), 1) : std::nullopt;
  }
  std::optional<std::vector<AxisSlice>> slices = form == Form::Slice ? w_.match->slices(node) : std::nullopt;
  if (!slices) return std::nullopt;
  std::erase_if(*slices, [&](const AxisSlice& slice) { return slice.is_whole(x.size(static_cast<int>(slice.axis))); });
  if (slices->size() != 1 || slices->front().step < 1 || !slices->front().start.is_constant()) return std::nullopt;
  const AxisSlice& slice = slices->front();
  const int64_t size = x.size(static_cast<int>(slice.axis)).constant().value_or(0);
  const int64_t start = slice.start.offset();
  return picked(value, width, slice.axis, start < 0 ? std::max<int64_t>(start + size, 0) : start, slice.step);
}

std::optional<Lanes> LaneTracer::repeated(ValueId value, int64_t width) {
  const Shape& from = w_.facts[w_.input(w_.model[value].producer)].sizes();
  const Shape& to = w_.facts[value].sizes();
  SmallVector<int64_t> grown;
  for (size_t axis = 0; axis < to.size() && from.size() == to.size(); ++axis)
    if (!w_.provably_equal(from[axis], to[axis])) grown.push_back(static_cast<int64_t>(axis));
  return grown.size() == 1 ? picked(value, width, grown[0], 0, 1) : std::nullopt;
}

/// Lanes stay equal through a node that treats all of them alike, or that only chooses among the rows.
std::optional<Lanes> LaneTracer::mapped(ValueId value, int64_t width) {
  const NodeId node = w_.model[value].producer;
  if (!ends_in(w_.facts[value], width) || w_.is(node, Trait::Impure | Trait::Quantization)) return std::nullopt;
  const Tensor& x = w_.facts[w_.input(node)];
  const Form form = w_.match->form(node);
  const auto is_before_last = [&](int64_t axis) { return axis < x.rank() - 1; };
  bool keeps_lanes = form == Form::Expand || form == Form::Tile;
  if (const std::optional<int64_t> axis = w_.match->picked_axis(node)) keeps_lanes = is_before_last(*axis);
  if (const auto slices = form == Form::Slice ? w_.match->slices(node) : std::nullopt)
    keeps_lanes = std::ranges::all_of(*slices, is_before_last, &AxisSlice::axis);
  if (const auto order = form == Form::Transpose ? w_.match->permutation(node) : std::nullopt)
    keeps_lanes = !is_before_last(order->back());
  if (!keeps_lanes && (!w_.is(node, Trait::Elementwise) || value != w_.output(node))) return std::nullopt;

  SmallVector<const Lanes*> operands;
  for (const ValueId input : w_.model[node].inputs.span().first(keeps_lanes ? 1 : w_.model[node].inputs.size())) {
    if (!input || w_.facts[input].static_count() == 1) continue;
    if (!ends_in(w_.facts[input], width)) return std::nullopt;
    operands.push_back(&of(input, width));
  }
  return alike(value, width, [&](int64_t a, int64_t b) {
    return std::ranges::all_of(operands, [&](const Lanes* lanes) { return (*lanes)[a] == (*lanes)[b]; });
  });
}

}  // namespace sw
