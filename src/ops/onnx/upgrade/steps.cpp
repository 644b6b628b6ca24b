#include "ops/onnx/upgrade/steps.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "kernels/evaluation.h"

namespace sw::onnx {
namespace {

using IntegersValue = std::vector<int64_t>;
using TextValue = std::string_view;

void refuse_unless(bool holds, std::string_view reason) {
  if (!holds) throw StepRefusal{std::string(reason)};
}

/// What the builder made. It declines a node that the reference could not run.
ValueId built(ValueId value) {
  refuse_unless(static_cast<bool>(value), "the nodes that would take its place do not run on its types");
  return value;
}

void become(const Climb& c, std::string_view op) {
  c.node().op = op;
  c.node().edited = true;
}

void move_list(const Climb& c, std::string_view attribute, size_t index) {
  const std::optional<IntegersValue> list = c.take<IntegersValue>(attribute);
  if (list && !list->empty()) c.set_input(index, c.build.integers(*list));
}

/// The same where an empty list is not an absent one.
void move_required_list(const Climb& c, std::string_view attribute, size_t index) {
  c.set_input(index, c.build.integers(c.take<IntegersValue>(attribute).value_or(IntegersValue())));
}

/// A scalar of the type of input 0.
ValueId scalar_like_data(const Climb& c, double number) {
  constexpr int64_t kHasCastLike = 15;
  const DType dtype = c.operand(0).dtype;
  if (is_float(dtype)) return c.build.literal(rounded_constant(dtype, {}, std::array{number}));
  refuse_unless(c.target >= kHasCastLike, "its type is not known");
  const ValueId scalar = c.build.literal(Constant::of_reals(DType::Float32, {}, std::array{number}));
  return c.build.add("CastLike", {scalar, c.input(0)}, {}, dtype);
}

/// Gives input 1 axes of size 1 at its end, so that broadcasting lines its first axis up with `axis` of input 0.
void align_at(const Climb& c, int64_t axis) {
  refuse_unless(c.operand(0).ranked() && c.operand(1).ranked(), "the ranks of its operands are not known");
  const int rank = c.operand(0).rank();
  Ints added;
  for (int64_t next = c.operand(1).rank(); next < rank - (axis < 0 ? axis + rank : axis); ++next) added.push_back(next);
  if (!added.empty()) c.set_input(1, built(c.build.unsqueeze(c.input(1), added)));
}

// Up to opset 7.

void no_equivalent(const Climb& /*c*/) { throw StepRefusal{"its older form is not converted"}; }

void drop_consumed_inputs(const Climb& c) { c.rewriter.remove_attribute(c.id, "consumed_inputs"); }
void drop_output_sequence(const Climb& c) { c.rewriter.remove_attribute(c.id, "output_sequence"); }

void name_pads(const Climb& c) { c.set("pads", c.take<IntegersValue>("paddings").value_or(IntegersValue())); }

void make_norm_integer(const Climb& c) {
  const float p = c.take<float>("p").value_or(2);
  refuse_unless(p == std::floor(p) && std::abs(p) < 0x1p31F, "its p is no integer");
  c.set("p", static_cast<int64_t>(p));
}

void keep_split_attribute(const Climb& c) { refuse_unless(!c.input(1), "its sizes are an input"); }
void state_concat_axis(const Climb& c) { c.set("axis", c.find<int64_t>("axis").value_or(1)); }
void move_shape(const Climb& c) { move_required_list(c, "shape", 1); }

void state_selu_defaults(const Climb& c) {
  c.set("alpha", c.find<float>("alpha").value_or(1.6732F));
  c.set("gamma", c.find<float>("gamma").value_or(1.0507F));
}

void broadcast_implicitly(const Climb& c) {
  const bool broadcasts = c.take<int64_t>("broadcast").value_or(0) != 0;
  if (const std::optional<int64_t> axis = c.take<int64_t>("axis"); axis && broadcasts) align_at(c, *axis);
}

/// A vector of slopes had one for each channel.
void broadcast_slopes(const Climb& c) {
  const Tensor& slopes = c.operand(1);
  if (slopes.static_count() != 1 && (!slopes.ranked() || slopes.rank() == 1)) align_at(c, 1);
}

void drop_is_test(const Climb& c) {
  refuse_unless(c.take<int64_t>("is_test").value_or(0) != 0, "it is in training mode");
}

// From opset 9.

void drop_spatial(const Climb& c) {
  const bool is_spatial = c.take<int64_t>("spatial").value_or(1) != 0;
  refuse_unless(is_spatial || (c.operand(0).ranked() && c.operand(0).rank() == 2), "it has statistics for each pixel");
}

void keep_inference_mode(const Climb& c) {
  refuse_unless(std::ranges::count_if(c.node().outputs, [](ValueId v) { return static_cast<bool>(v); }) == 1,
                "it gives the statistics of training");
  c.node().outputs.resize(1);
  c.node().edited = true;
}

void move_scales(const Climb& c) {
  const std::vector<float> scales = c.take<std::vector<float>>("scales").value_or(std::vector<float>());
  const std::vector<double> elements(scales.begin(), scales.end());
  c.set_input(1, c.build.literal(Constant::of_reals(DType::Float32, {std::ssize(elements)}, elements)));
}

void move_slice_bounds(const Climb& c) {
  move_required_list(c, "starts", 1);
  move_required_list(c, "ends", 2);
  move_list(c, "axes", 3);
}

void move_k(const Climb& c) { c.set_input(1, c.build.integers(std::array{c.take<int64_t>("k").value_or(0)})); }

/// The mask changes its type in opset 10, and the reference fills it differently from 12.
void keep_mask_unread(const Climb& c) {
  refuse_unless(c.node().outputs.size() < 2 || !c.rewriter.is_used(c.node().outputs[1]), "its mask is read");
}

void move_ratio(const Climb& c) {
  keep_mask_unread(c);
  if (const std::optional<float> ratio = c.take<float>("ratio"))
    c.set_input(1, c.build.literal(Constant::of_reals(DType::Float32, {}, std::array{double{*ratio}})));
}

void move_clip_bounds(const Climb& c) {
  if (const std::optional<float> low = c.take<float>("min")) c.set_input(1, scalar_like_data(c, *low));
  if (const std::optional<float> high = c.take<float>("max")) c.set_input(2, scalar_like_data(c, *high));
}

void move_pads(const Climb& c) {
  move_required_list(c, "pads", 1);
  if (const float value = c.take<float>("value").value_or(0); value != 0 || std::signbit(value))
    c.set_input(2, scalar_like_data(c, value));
}

void scatter_elements(const Climb& c) { become(c, "ScatterElements"); }

constexpr int64_t kResizeTakesRegion = 11;
constexpr int64_t kResizeOmitsInputs = 13;

bool picks_nearest(const Climb& c) { return c.find<TextValue>("mode").value_or("nearest") == "nearest"; }

void state_resize_modes(const Climb& c, TextValue rounding) {
  if (picks_nearest(c)) c.set("nearest_mode", rounding);
  c.set("coordinate_transformation_mode", TextValue("asymmetric"));
  c.set_input(2, c.input(1));
  c.set_input(1,
              c.target < kResizeOmitsInputs ? c.build.literal(Constant::of_bytes(DType::Float32, {0}, {})) : ValueId());
}

void upsample_by_resize(const Climb& c) {
  become(c, "Resize");
  // Only here is it known that no scale is below 1, so this takes the next step too.
  if (c.target >= kResizeTakesRegion) state_resize_modes(c, "floor");
}

/// The reference rounded a coordinate down on an axis that grows, and up on one that shrinks.
void resize_asymmetrically(const Climb& c) {
  if (c.input(2)) return;
  if (!picks_nearest(c)) return state_resize_modes(c, {});
  const Tensor& given = c.operand(1);
  const auto scales = given.constant || c.lasting == Lasting::Sizes ? given.real_values() : std::nullopt;
  refuse_unless(scales.has_value(), "how it rounds depends on scales that are not known");
  const auto grows = [&](const Real& scale) { return c.facts.scope().bounds(scale).low >= 1; };
  const auto shrinks = [&](const Real& scale) { return c.facts.scope().bounds(scale).high <= 1; };
  if (std::ranges::all_of(*scales, grows)) return state_resize_modes(c, "floor");
  refuse_unless(std::ranges::all_of(*scales, shrinks), "it may round up on one axis and down on another");
  state_resize_modes(c, "ceil");
}

// The experimental operators, which opset 10 removed.

ValueId times(const Climb& c, ValueId x, double factor) {
  return c.build.add("Mul", {x, scalar_like_data(c, factor)}, {}, c.operand(0).dtype);
}

void replace_result(const Climb& c, ValueId result) { c.rewriter.take_over(c.node().outputs[0], built(result)); }

void expand_scale(const Climb& c) { replace_result(c, times(c, c.input(0), c.find<float>("scale").value_or(1))); }

void expand_affine(const Climb& c) {
  const ValueId scaled = times(c, c.input(0), c.find<float>("alpha").value_or(1));
  const ValueId shift = scalar_like_data(c, c.find<float>("beta").value_or(0));
  replace_result(c, c.build.add("Add", {scaled, shift}, {}, c.operand(0).dtype));
}

void expand_image_scaler(const Climb& c) {
  const DType dtype = c.operand(0).dtype;
  const std::vector<float> bias = c.find<std::vector<float>>("bias").value_or(std::vector<float>());
  refuse_unless(is_float(dtype) && !bias.empty(), "its type or its bias is not known");
  const ValueId scaled = times(c, c.input(0), c.find<float>("scale").value_or(1));
  const Constant shift =
      rounded_constant(dtype, {std::ssize(bias), 1, 1}, std::vector<double>(bias.begin(), bias.end()));
  replace_result(c, c.build.add("Add", {scaled, c.build.literal(shift)}, {}, dtype));
}

/// `border` is left, top, right and bottom. `scale`, if given, is the height and the width to keep.
void expand_crop(const Climb& c) {
  const IntegersValue border = c.find<IntegersValue>("border").value_or(IntegersValue());
  const IntegersValue kept = c.find<IntegersValue>("scale").value_or(IntegersValue());
  refuse_unless(border.size() == 4 && (kept.empty() || kept.size() == 2), "its border is malformed");
  const auto along = [&](int64_t axis, Expr before, Expr after) {
    const Expr end = !kept.empty() ? before + kept[axis - 2]
                     : after == 0  ? std::numeric_limits<int64_t>::max()
                                   : -after;
    return AxisSlice{axis, before, end};
  };
  replace_result(c,
                 c.build.slice(c.input(0), std::array{along(2, border[1], border[3]), along(3, border[0], border[2])}));
}

void slice_dynamically(const Climb& c) { become(c, "Slice"); }

// From opset 13.

void omit_empty_resize_inputs(const Climb& c) {
  refuse_unless(c.find<TextValue>("coordinate_transformation_mode") != "tf_half_pixel_for_nn",
                "its mode tf_half_pixel_for_nn is gone");
  for (const size_t index : {1, 2})
    if (c.operand(index).static_count() == 0) c.set_input(index, {});
}

void move_axes(const Climb& c) { move_list(c, "axes", 1); }
void move_required_axes(const Climb& c) { move_required_list(c, "axes", 1); }
void move_split(const Climb& c) { move_list(c, "split", 1); }

/// The one axis from `first` on whose size may be other than 1, if there are no more.
std::optional<int64_t> only_long_axis(const Climb& c, int64_t first) {
  const Tensor& x = c.operand(0);
  if (first == -1) return first;
  if (!x.ranked()) return std::nullopt;
  int axis = static_cast<int>(first < 0 ? first + x.rank() : first);
  int last = x.rank() - 1;
  while (axis < last && c.provably(eq(x.size(axis), 1))) ++axis;
  while (axis < last && c.provably(eq(x.size(last), 1))) --last;
  if (axis != last) return std::nullopt;
  return axis == x.rank() - 1 ? -1 : axis;
}

/// Softmax and its kin took all the axes from `axis` on as one, and now work along that axis alone.
void flatten_trailing_axes(const Climb& c) {
  constexpr int64_t kReshapeTakesZero = 14;
  const int64_t first = c.find<int64_t>("axis").value_or(1);
  if (const std::optional<int64_t> axis = only_long_axis(c, first)) return c.set("axis", *axis);

  const Tensor& x = c.operand(0);
  const bool copies_zeros = c.target < kReshapeTakesZero;
  const auto is_filled = [&](Expr size) { return c.provably(gt(size, 0)); };
  // A batch of 0 is copied from the rows of the matrix, which are that batch.
  refuse_unless(
      !copies_zeros || (x.ranked() && std::ranges::all_of(x.sizes().span().subspan(first == 1 ? 1 : 0), is_filled)),
      "before opset 14 no Reshape restores an input that may be empty; ask for that opset, or state ranges");
  const ValueId matrix = c.build.add("Flatten", {c.input(0)}, {{.name = "axis", .value = first}}, x.dtype);
  const ValueId rows = c.build.add(c.node().op, {matrix}, {}, x.dtype);
  const ValueId shape = built(c.build.shape(c.input(0)));
  replace_result(c, c.build.reshape(rows, shape, copies_zeros ? Zero::CopiesSize : Zero::IsSize));
}

void keep_pixel_corners(const Climb& c) { c.set("coordinate_transformation_mode", TextValue("output_half_pixel")); }

/// The reference refuses `num_outputs` on an empty axis, which it used to cut into empty pieces.
void count_split_outputs(const Climb& c) {
  if (c.input(1) && c.operand(1).static_count() != 0) return;
  const Tensor& x = c.operand(0);
  const auto axis = static_cast<int>(c.find<int64_t>("axis").value_or(0));
  const int64_t pieces = std::ssize(c.node().outputs);
  if (x.ranked() && c.provably(gt(x.size(axis), 0))) {
    if (c.input(1)) c.set_input(1, {});
    return c.set("num_outputs", pieces);
  }
  const ValueId count = c.build.integers(std::array{pieces});
  const ValueId size = built(c.build.shape_part(c.input(0), axis, axis == -1 ? kMaxRank : axis + 1));
  c.set_input(1, built(c.build.expand(built(c.build.compute(SizeOp::Quotient, size, count)), count)));
}

void move_transform_axis(const Climb& c) {
  const int64_t axis = c.take<int64_t>("axis").value_or(1);
  c.set_input(2, c.build.literal(Constant::of_integers(DType::Int64, {}, std::array{axis})));
}

void rename_sampling_mode(const Climb& c) {
  const TextValue mode = c.find<TextValue>("mode").value_or("");
  if (mode.starts_with("bi")) c.set("mode", mode.substr(2));
}

/// The scale and the bias had an element for each group, and now have one for each channel.
void spread_over_channels(const Climb& c) {
  constexpr int64_t kMaxChannels = 1 << 20;
  const Tensor& x = c.operand(0);
  const int64_t groups = c.find<int64_t>("num_groups").value_or(0);
  const int64_t channels = x.ranked() && x.rank() > 1 ? x.size(1).constant().value_or(0) : 0;
  refuse_unless(groups > 0 && channels >= groups && channels <= kMaxChannels,
                "the number of its channels is not fixed");
  Ints owners;
  for (int64_t channel = 0; channel < channels; ++channel) owners.push_back(channel / (channels / groups));
  for (const size_t index : {1, 2}) c.set_input(index, built(c.build.gather(c.input(index), c.build.integers(owners))));
  if (x.dtype == DType::Float64) c.set("stash_type", static_cast<int64_t>(x.dtype));
}

constexpr auto kVersionSteps = std::to_array<VersionStep>({
    {2, "GlobalLpPool", make_norm_integer},
    {2, "LpPool", make_norm_integer},
    {2, "Pad", name_pads},
    {2, "Split", keep_split_attribute},
    {4, "Concat", state_concat_axis},
    {5, "Reshape", drop_consumed_inputs},
    {5, "Reshape", move_shape},
    {6, "", drop_consumed_inputs},
    {6, "Cast", no_equivalent},
    {6, "Selu", state_selu_defaults},
    {6, "Tile", no_equivalent},
    {7, "Add", broadcast_implicitly},
    {7, "And", broadcast_implicitly},
    {7, "BatchNormalization", drop_is_test},
    {7, "Div", broadcast_implicitly},
    {7, "Dropout", drop_is_test},
    {7, "Equal", broadcast_implicitly},
    {7, "GRU", drop_output_sequence},
    {7, "Gemm", broadcast_implicitly},
    {7, "Greater", broadcast_implicitly},
    {7, "LSTM", drop_output_sequence},
    {7, "Less", broadcast_implicitly},
    {7, "Mul", broadcast_implicitly},
    {7, "Or", broadcast_implicitly},
    {7, "PRelu", broadcast_slopes},
    {7, "Pow", broadcast_implicitly},
    {7, "RNN", drop_output_sequence},
    {7, "Sub", broadcast_implicitly},
    {7, "Upsample", no_equivalent},
    {7, "Xor", broadcast_implicitly},
    {9, "BatchNormalization", drop_spatial},
    {9, "Scan", no_equivalent},
    {9, "Upsample", move_scales},
    {10, "Affine", expand_affine},
    {10, "Crop", expand_crop},
    {10, "Dropout", keep_mask_unread},
    {10, "ImageScaler", expand_image_scaler},
    {10, "Scale", expand_scale},
    {10, "Slice", move_slice_bounds},
    {10, "DynamicSlice", slice_dynamically},  // After the step of Slice, which it must not take.
    {10, "TopK", move_k},
    {10, "Upsample", upsample_by_resize},
    {11, "Clip", move_clip_bounds},
    {11, "Pad", move_pads},
    {11, "Resize", resize_asymmetrically},
    {11, "Scatter", scatter_elements},
    {12, "Dropout", move_ratio},
    {13, "Hardmax", flatten_trailing_axes},
    {13, "LogSoftmax", flatten_trailing_axes},
    {13, "ReduceSum", move_axes},
    {13, "Resize", omit_empty_resize_inputs},
    {13, "Softmax", flatten_trailing_axes},
    {13, "Split", move_split},
    {13, "Squeeze", move_axes},
    {13, "Unsqueeze", move_required_axes},
    {14, "BatchNormalization", keep_inference_mode},
    {16, "RoiAlign", keep_pixel_corners},
    {18, "ReduceL1", move_axes},
    {18, "ReduceL2", move_axes},
    {18, "ReduceLogSum", move_axes},
    {18, "ReduceLogSumExp", move_axes},
    {18, "ReduceMax", move_axes},
    {18, "ReduceMean", move_axes},
    {18, "ReduceMin", move_axes},
    {18, "ReduceProd", move_axes},
    {18, "ReduceSumSquare", move_axes},
    {18, "Split", count_split_outputs},
    {20, "DFT", move_transform_axis},
    {20, "GridSample", rename_sampling_mode},
    {21, "GroupNormalization", spread_over_channels},
});
static_assert(std::ranges::is_sorted(kVersionSteps, {}, &VersionStep::version));

}  // namespace

std::span<const VersionStep> version_steps() { return kVersionSteps; }

}  // namespace sw::onnx
