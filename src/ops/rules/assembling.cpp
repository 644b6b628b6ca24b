#include "ops/rules/assembling.h"

#include <algorithm>
#include <cmath>

#include "analysis/inputs/namesakes.h"
#include "analysis/normalize.h"
#include "ops/rules/arithmetic.h"
#include "ops/rules/conditions.h"
#include "ops/rules/elements.h"
#include "ops/rules/formulas.h"
#include "ops/rules/indexing.h"
#include "ops/rules/reshaping.h"

namespace sw::rules {
namespace {

/// The sizes that the inputs agree on. The size on `along` is left to the caller.
Shape agreed_sizes(Context& cx, const TensorRefs& inputs, int along, EmptyInputs empty) {
  const auto is_exempt = [&](const Tensor* input) {
    return empty == EmptyInputs::AreExempt ? cx.scope().simplify(is_empty(input->sizes())) : Cond(false);
  };
  Shape shape = inputs[0]->sizes();
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const auto is_same = [&](const Tensor* input) { return cx.provably_equal(input->size(axis), shape[axis]); };
    if (axis == along) continue;
    for (size_t i = 1; i < inputs.size(); ++i) tie_namesakes(cx, inputs[i - 1]->size(axis), inputs[i]->size(axis));
    if (std::all_of(inputs.begin(), inputs.end(), is_same)) continue;

    // The first input that has elements sets the size. One that always has them is as good.
    const auto full =
        std::find_if(inputs.begin(), inputs.end(), [&](const Tensor* t) { return is_exempt(t).is_false(); });
    Expr size = full == inputs.end() ? shape[axis] : (*full)->size(axis);
    if (full == inputs.end())
      for (auto input = inputs.rbegin(); input != inputs.rend(); ++input)
        size = compact_size(cx, select(is_exempt(*input), size, (*input)->size(axis)));
    for (const Tensor* input : inputs) {
      const Expr own = input->size(axis);
      if (const Cond exempt = is_exempt(input); exempt.is_false())
        size = cx.require_equal(size, own, "inputs must agree on axis {}", axis);
      else
        cx.require_of(size, own, exempt || eq(size, own), "inputs must agree on axis {}", axis);
    }
    shape[axis] = size;
  }
  return shape;
}

/// An empty input that is exempt from agreeing leaves its part of the result unwritten.
bool fills_its_part(Context& cx, const Tensor& input, const Tensor& result, int along) {
  if (!input.ranked()) return false;
  for (int axis = 0; axis < input.rank(); ++axis)
    if (axis != along && input.size(along) != 0 && !cx.provably_equal(input.size(axis), result.size(axis)))
      return false;
  return true;
}

template <class T, class Get>
std::vector<T> concat_elements(std::span<const Tensor* const> inputs, int64_t rows, const Get& get) {
  std::vector<T> joined;
  for (int64_t row = 0; row < rows; ++row) {
    for (const Tensor* input : inputs) {
      const auto& own = get(*input);
      if (input->static_count() != std::ssize(own)) return {};
      const auto width = std::ssize(own) / rows;
      joined.insert(joined.end(), own.begin() + row * width, own.begin() + (row + 1) * width);
    }
  }
  return joined;
}

void concat_contents(Context& cx, std::span<const Tensor* const> inputs, int along, Tensor& result) {
  if (const std::optional<Ints> small = tracked_shape(result.shape)) {
    int64_t rows = 1;
    for (int axis = 0; axis < along; ++axis) rows *= (*small)[axis];
    if (is_float(result.dtype))
      result.reals = concat_elements<Real>(
          inputs, rows, [](const Tensor& t) { return t.real_values().value_or(std::vector<Real>()); });
    else
      result.values = concat_elements<Expr>(inputs, rows, [](const Tensor& t) -> const auto& { return t.values; });
  }
  if (lies_along(result, along)) result.formula = joined_formula(cx, inputs);
  if (!is_integer_or_bool(result.dtype) || !result.values.empty()) return;
  constexpr size_t kMaxJoined = 32;
  if (inputs.size() > kMaxJoined) return;
  result.range = cx.range(*inputs[0]);
  for (const Tensor* input : inputs.subspan(1)) result.range = hull(cx, result.range, cx.range(*input));
}

void require_sizes(Context& cx, const Exprs& sizes, std::string_view what) {
  cx.expect(sizes.size() <= kMaxRank, "a rank of {} is beyond the limit of {}", sizes.size(), kMaxRank);
  for (const Expr size : sizes) cx.require(ge(size, 0), "{} must not be negative", what);
}

void require_paddable(Context& cx, const Tensor& x, const AxisPadding& padding, int axis, PadMode mode) {
  if (mode == PadMode::Constant) return;
  const auto [before, after] = padding;
  const Expr size = x.size(axis);
  const Expr most = max(before, after);
  if (mode == PadMode::Symmetric)
    return cx.require_of(size, most, ge(size, most), "axis {} must be as long as its padding", axis);

  const Expr kept = size + min(before, 0) + min(after, 0);
  const Cond empty = mode == PadMode::Wrap ? Cond(false) : is_empty(x.sizes());
  cx.require(ge(size, 1) || le(before + after, 0), "an empty axis {} has nothing to pad with", axis);
  cx.require(empty || ge(kept, 1), "axis {} must keep an element", axis);
  if (mode == PadMode::Reflect)
    cx.require_of(kept, most, empty || gt(kept, most), "axis {} must be longer than what is reflected", axis);
}

Tensor real_range(Context& cx, Real start, Real limit, Real delta, DType dtype) {
  cx.expect(delta.constant() != 0.0, "the step must not be 0");
  if (const std::optional<Expr> is_set = compare(cx, Binary::NotEqual, delta, Real(0.0)))
    cx.require(ne(*is_set, 0), "the step must not be 0");
  else
    cx.unchecked("the step may be 0");
  // The count is worked out in double precision, whatever the type.
  const std::optional<Real> span = apply(cx, Binary::Sub, limit, start, Precision::Double);
  const std::optional<Real> steps = span ? apply(cx, Binary::TruncDiv, *span, delta, Precision::Double) : std::nullopt;
  const std::optional<Expr> count = steps ? cx.scope().ceil(*steps) : std::nullopt;
  Tensor result(dtype, {count ? max(*count, 0) : cx.data_size("range", std::nullopt)});

  // The runtime adds the step up, which is exact while all are whole numbers that the type can tell apart.
  const auto is_small = [&](Real r) {
    constexpr double kLargestExact = 1 << 23;
    const RealBounds bounds = cx.scope().bounds(r);
    return bounds.low >= -kLargestExact && bounds.high <= kLargestExact;
  };
  if (!count || !is_small(start) || !is_small(limit) || !is_small(delta)) return result;
  const std::optional<Expr> first = cx.scope().integer(start);
  if (const std::optional<Expr> step = cx.scope().integer(delta); first && step)
    result.formula = *first + *step * cx.place();
  return result;
}

}  // namespace

Tensor concat(Context& cx, std::span<const Tensor* const> inputs, int64_t axis, EmptyInputs empty) {
  cx.expect(!inputs.empty(), "there must be at least one input");
  const DType dtype = cx.common_type(inputs);
  const auto first = std::ranges::find_if(inputs, &Tensor::ranked);
  if (first == inputs.end()) return cx.unranked(dtype);

  const int rank = (*first)->rank();
  const int along = cx.normalize_axis(axis, rank);
  TensorRefs ranked;
  Exprs lengths;
  for (const Tensor* input : inputs) {
    lengths.push_back(cx.sizes(*input, rank, "each input")[along]);
    if (input->ranked()) ranked.push_back(input);
  }
  Tensor result(dtype, agreed_sizes(cx, ranked, along, empty));
  if (ranked.size() < inputs.size() && empty == EmptyInputs::AreExempt) {
    const auto has_elements = [&](const Tensor* input) { return cx.provably(!is_empty(input->sizes())); };
    if (std::none_of(ranked.begin(), ranked.end(), has_elements)) result.shape = cx.unknown_shape(rank);
  }
  (*result.shape)[along] = sum(lengths);
  if (std::ranges::all_of(inputs, [&](const Tensor* input) { return fills_its_part(cx, *input, result, along); }))
    concat_contents(cx, inputs, along, result);
  return result;
}

Tensor stack(Context& cx, std::span<const Tensor* const> inputs, int64_t axis, EmptyInputs empty) {
  const auto first = std::ranges::find_if(inputs, &Tensor::ranked);
  if (first == inputs.end()) return cx.unranked(cx.common_type(inputs));
  Tensors slices;
  for (const Tensor* input : inputs)
    slices.push_back(
        unsqueeze(cx, input->reshaped(cx.sizes(*input, (*first)->rank(), "each input")), std::span(&axis, 1)));
  TensorRefs refs;
  for (const Tensor& slice : slices) refs.push_back(&slice);
  return concat(cx, refs, axis, empty);
}

Tensors split(Context& cx, const Tensor& x, int64_t axis, std::span<const Expr> sizes) {
  if (!x.ranked()) return Tensors(sizes.size(), cx.unranked(x.dtype));
  const int along = cx.normalize_axis(axis, x.rank());
  for (const Expr size : sizes) cx.require(ge(size, 0), "a piece's size must not be negative");
  cx.require_equal(x.size(along), sum(sizes), "the pieces must add up to axis {}", along);

  Tensors pieces;
  Expr start = 0;
  for (const Expr size : sizes) {
    Shape shape = x.sizes();
    shape[along] = size;
    pieces.push_back(
        drawn_from(cx, x, shape, Keeps::Some, [&](const Ints& source, Index index) -> std::optional<int64_t> {
          if (!start.is_constant()) return std::nullopt;
          Ints place(index);
          place[along] += start.offset();
          return flat_index(source, place);
        }));
    start += size;
  }
  return pieces;
}

Tensors split_evenly(Context& cx, const Tensor& x, int64_t axis, int64_t pieces, LastPiece last) {
  cx.expect(pieces >= 1, "there must be at least one piece");
  if (!x.ranked()) return Tensors(static_cast<size_t>(pieces), cx.unranked(x.dtype));
  const Expr whole = x.size(cx.normalize_axis(axis, x.rank()));
  if (last == LastPiece::Equal)
    cx.require_of(whole, pieces, divisible(whole, pieces), "the axis must split into {} equal pieces", pieces);
  Exprs sizes(static_cast<size_t>(pieces),
              cx.simplify(last == LastPiece::Equal ? floor_div(whole, pieces) : ceil_div(whole, pieces)));
  if (last == LastPiece::MayBeShorter) {
    sizes.back() = whole - sizes[0] * (pieces - 1);
    cx.require(ge(sizes.back(), 0), "the axis must fill all but the last of {} pieces", pieces);
  }
  return split(cx, x, axis, sizes);
}

Tensor expand(Context& cx, const Tensor& x, const std::optional<Exprs>& shape) {
  if (!x.ranked() || !shape) return cx.unranked(x.dtype);
  require_sizes(cx, *shape, "a size");
  return spread_to(cx, x, broadcast_shapes(cx, x.sizes(), *shape));
}

Tensor tile(Context& cx, const Tensor& x, const std::optional<Exprs>& repeats) {
  if (!repeats)
    return x.ranked() ? cx.unchecked({x.dtype, cx.unknown_shape(x.rank())}, "the repeats are unknown")
                      : cx.unranked(x.dtype);

  Shape shape = cx.sizes(x, static_cast<int>(repeats->size()), "the input");
  require_sizes(cx, *repeats, "a number of repeats");
  for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] *= (*repeats)[axis];
  return drawn_from(cx, x, shape, Keeps::All, [](const Ints& source, Index index) {
    Ints place(index);
    for (size_t axis = 0; axis < place.size(); ++axis) place[axis] %= source[axis];
    return flat_index(source, place);
  });
}

Tensor pad(Context& cx, const Tensor& x, std::span<const AxisPadding> paddings, PadMode mode, const Tensor* fill) {
  const Tensor input = x.reshaped(cx.sizes(x, static_cast<int>(paddings.size()), "the input"));
  Shape shape;
  for (int axis = 0; axis < input.rank(); ++axis) {
    shape.push_back(input.size(axis) + paddings[axis].before + paddings[axis].after);
    cx.require(ge(shape.back(), 0), "axis {} must be as long as what is cropped from it", axis);
    require_paddable(cx, input, paddings[axis], axis, mode);
  }
  // Padding that is longer than its axis reads whatever lies beyond it.
  if (mode == PadMode::Wrap) return {x.dtype, shape};
  if (mode != PadMode::Constant) return drawn_from(cx, x, shape, Keeps::Some);

  Tensor result(x.dtype, shape);
  if (!is_integer_or_bool(x.dtype)) return result;
  const ElementRange filler = fill ? cx.range(*fill) : ElementRange{0, 0};
  const std::optional<Ints> small = tracked_shape(shape);
  const auto is_known = [](const AxisPadding& p) { return p.before.is_constant(); };
  if (!small || !x.has_values() || !filler.low || filler.low != filler.high ||
      !std::ranges::all_of(paddings, is_known)) {
    result.range = hull(cx, cx.range(x), filler);
    const auto only_adds = [&](const AxisPadding& p) { return cx.provably(ge(p.before, 0) && ge(p.after, 0)); };
    if (std::ranges::all_of(paddings, only_adds)) {
      PaddedParts parts{.inner = input.sizes(), .outer = shape, .own = cx.range(x), .filler = filler};
      for (const AxisPadding& padding : paddings) parts.before.push_back(padding.before);
      result.parts = std::make_shared<const PaddedParts>(std::move(parts));
    }
    return result;
  }
  const Ints source = *x.static_shape();
  for_each_index(*small, [&](Index index) {
    Ints place(index);
    bool inside = true;
    for (size_t axis = 0; axis < place.size(); ++axis) {
      place[axis] = checked_sub(place[axis], paddings[axis].before.offset());
      inside = inside && place[axis] >= 0 && place[axis] < source[axis];
    }
    result.values.push_back(inside ? x.values[flat_index(source, place)] : *filler.low);
  });
  return result;
}

Tensor fill(Context& cx, const std::optional<Exprs>& shape, const Tensor& value) {
  if (!shape) return cx.unchecked(Tensor::unranked(value.dtype), "the shape's length is unknown");
  require_sizes(cx, *shape, "a size");
  return drawn_from(cx, value, *shape, Keeps::All, [](const Ints& /*source*/, Index /*index*/) { return 0; });
}

Tensor range(Context& cx, const Tensor& start, const Tensor& limit, const Tensor& delta) {
  const DType dtype = cx.common_type(TensorRefs{&start, &limit, &delta});
  if (!is_integer(dtype)) {
    const auto only = [](const Tensor& t) {
      const std::optional<std::vector<Real>> reals = t.real_values();
      return reals && reals->size() == 1 ? std::optional((*reals)[0]) : std::nullopt;
    };
    if (only(start) && only(limit) && only(delta))
      return real_range(cx, *only(start), *only(limit), *only(delta), dtype);
    if (only(delta).value_or(Real(0.0)).constant().value_or(0) == 0) cx.data_condition("the step is not 0");
    return {dtype, {cx.data_size("range", std::nullopt)}};
  }
  const Expr first = cx.element(start, "the start");
  const Expr end = cx.element(limit, "the limit");
  const Expr step = cx.element(delta, "the step");
  cx.require(ne(step, 0), "the step must not be 0");
  const Expr steps = ceil_div(end - first, step);
  Tensor result(dtype, {cx.simplify(max(steps, 0))});
  if (const std::optional<Ints> small = tracked_shape(result.shape)) {
    for (int64_t i = 0; i < (*small)[0]; ++i) result.values.push_back(first + step * i);
  } else if (const Truth rises = cx.decide(gt(step, 0)); rises != Truth::Unknown) {
    const Expr last = first + step * (steps - 1);
    result.range = rises == Truth::True ? ElementRange{first, last, true} : ElementRange{last, first, true};
    result.formula = first + step * cx.place();
  }
  return result;
}

Tensor one_hot(Context& cx, const Tensor& indices, Expr depth, int64_t axis, DType dtype) {
  if (!indices.ranked()) return cx.unranked(dtype);
  Shape shape = indices.sizes();
  shape.insert(shape.begin() + cx.normalize_axis(axis, indices.rank() + 1), depth);
  return {dtype, shape};
}

Tensor one_hot_of(Context& cx, const Tensor& indices, Expr depth, int64_t axis, const Tensor& off_and_on) {
  const std::optional<Shape> shape = one_hot(cx, indices, depth, axis, off_and_on.dtype).shape;
  const std::optional<Ints> places = shape ? indices.constant_values() : std::nullopt;
  if (!places) return drawn_from(cx, off_and_on, shape, Keeps::Some);
  const int along = cx.normalize_axis(axis, indices.rank() + 1);
  return drawn_from(cx, off_and_on, *shape, Keeps::Some, [&](const Ints& /*source*/, Index index) {
    Ints rest(index);
    rest.erase(rest.begin() + along);
    const int64_t hot = (*places)[flat_index(*indices.static_shape(), rest)];
    return (hot < 0 ? hot + depth.offset() : hot) == index[along] ? 1 : 0;
  });
}

}  // namespace sw::rules
