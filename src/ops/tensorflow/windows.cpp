// Convolutions and pools. The shared rules see `[N, C, spatial...]`, so facts are transposed on the
// way in and out.
#include "ops/rules/windows.h"

#include <algorithm>
#include <string>

#include "ops/rules/elements.h"
#include "ops/tensorflow/decode.h"

namespace sw::tensorflow {
namespace {

std::string no_kernel(std::string_view form) { return format("TensorFlow has no CPU kernel for {}", form); }

bool is_all_ones(IntList list) {
  return std::ranges::all_of(list, [](int64_t entry) { return entry == 1; });
}

/// The order of an image's axes, and of the lists that have an entry for each.
class ImageAxes {
 public:
  ImageAxes(Op& op, int spatial_axes) : axes_(spatial_axes), channels_first_(channels_first(op)) {
    if (channels_first_) op.unchecked(no_kernel("channels first"));
  }

  int axes() const { return axes_; }
  int first_spatial() const { return channels_first_ ? 2 : 1; }
  int channel() const { return channels_first_ ? 1 : axes_ + 1; }

  Shape to_rule(Shape shape) const {
    if (!channels_first_) std::rotate(shape.begin() + 1, shape.end() - 1, shape.end());
    return shape;
  }
  Tensor image(Op& op, const Tensor& x) const { return {x.dtype, to_rule(op.sizes(x, axes_ + 2, "the input"))}; }
  Tensor from_rule(Tensor y) const {
    if (!channels_first_) std::rotate(y.shape->begin() + 1, y.shape->begin() + 2, y.shape->end());
    return y;
  }

  /// The spatial entries of a list, or none of an empty one.
  Ints spatial(const Op& op, IntList list, std::string_view what) const {
    if (list.empty()) return {};
    op.expect(std::ssize(list) == axes_ + 2, "'{}' must have {} entries", what, axes_ + 2);
    op.expect(list[0] == 1, "'{}' must be 1 for the batch", what);
    return Ints(list.subspan(first_spatial(), axes_));
  }

 private:
  int axes_;
  bool channels_first_;
};

/// Only the pools of images take a stride along the channels.
void check_channel_stride(Op& op, const ImageAxes& layout, IntList strides) {
  if (std::ssize(strides) > layout.channel() && strides[layout.channel()] != 1)
    op.unchecked(no_kernel("a stride along the channels"));
}

void check_undilated(Op& op) {
  if (!is_all_ones(op.integers("dilations"))) op.unchecked(no_kernel("dilations on this operator"));
}

rules::Sliding sliding_of(Op& op, const ImageAxes& layout, IntList strides) {
  const std::string_view padding = op.attr<std::string_view>("padding");
  const std::string_view dilations = op.raw_attribute("rates") ? "rates" : "dilations";
  rules::Sliding sliding{.strides = layout.spatial(op, strides, "strides"),
                         .dilations = layout.spatial(op, op.integers(dilations), dilations),
                         .auto_pad = padding == "SAME" ? rules::AutoPad::SameUpper : rules::AutoPad::Explicit,
                         .rounding = rules::Rounding::TruncateCount,
                         .least_output = 0};
  const IntList pairs = op.integers("explicit_paddings");
  op.expect(padding == "EXPLICIT" || ((padding == "SAME" || padding == "VALID") && pairs.empty()),
            "'padding' must be SAME, VALID, or EXPLICIT with its 'explicit_paddings'");
  if (const IntList all = op.integers(dilations); !all.empty() && all[layout.channel()] != 1)
    op.unchecked(no_kernel("dilated channels"));
  if (padding != "EXPLICIT") return sliding;
  op.expect(std::ssize(pairs) == 2 * (layout.axes() + 2), "'explicit_paddings' must have a pair for each axis");
  for (const int axis : {0, layout.channel()})
    op.expect(pairs[2 * axis] == 0 && pairs[2 * axis + 1] == 0, "the batch and the channels cannot be padded");
  for (const int side : {0, 1})
    for (int axis = 0; axis < layout.axes(); ++axis)
      sliding.pads.push_back(pairs[2 * (layout.first_spatial() + axis) + side]);
  return sliding;
}

/// `[kernel..., in, out]` as `[out, in, kernel...]`.
Shape filter_sizes(Op& op, const Tensor& filter, int axes) {
  const Shape sizes = op.sizes(filter, axes + 2, "the filter");
  return joined({sizes[axes + 1], sizes[axes]}, part(sizes, 0, axes));
}

Tensor convolve(Op& op, const ImageAxes& layout, const Tensor& x, const Shape& filter, Expr groups) {
  const rules::Sliding sliding = sliding_of(op, layout, op.integers("strides"));
  check_channel_stride(op, layout, op.integers("strides"));
  const DType dtype = op.common_type(op.input(0), op.input(1));
  return rules::convolution(op, x, {dtype, filter}, nullptr, sliding, groups, dtype);
}

/// The input may have a multiple of the filter's channels, which makes that many groups.
Tensor grouped_convolution(Op& op, const ImageAxes& layout, const Tensor& x) {
  const Shape filter = filter_sizes(op, op.input(1), layout.axes());
  op.require(ge(product(filter), 1), "the filter must not be empty");
  op.require_of(x.size(1), filter[1], divisible(x.size(1), filter[1]),
                "the input's channels must be a multiple of the filter's");
  Tensor one_group = x;
  (*one_group.shape)[1] = filter[1];
  Tensor y = convolve(op, layout, one_group, filter, 1);
  const Expr groups = op.simplify(max(floor_div(x.size(1), filter[1]), 1));
  op.require(divisible(filter[0], groups) || rules::is_empty(x.sizes()) || rules::is_empty(y.sizes()),
             "the groups must divide the output channels");
  return y;
}

template <int kAxes>
Tensor convolution(Op& op) {
  const ImageAxes layout(op, kAxes);
  if (kAxes == 3) check_undilated(op);
  return layout.from_rule(grouped_convolution(op, layout, layout.image(op, op.input(0))));
}

Tensor depthwise_convolution(Op& op) {
  const ImageAxes layout(op, 2);
  const Tensor x = layout.image(op, op.input(0));
  Shape filter = filter_sizes(op, op.input(1), 2);
  const Expr channels = op.require_equal(x.size(1), filter[1], "the filter must have the input's channels");
  const Ints strides = layout.spatial(op, op.integers("strides"), "strides");
  if (!strides.empty() && strides[0] != strides[1]) op.unchecked(no_kernel("two different strides"));
  check_undilated(op);
  filter[0] *= channels;
  filter[1] = 1;
  return layout.from_rule(convolve(op, layout, x, filter, channels));
}

/// A transposed convolution is given its result's shape, which must convolve to its input's.
template <int kAxes>
Tensor transposed_convolution(Op& op) {
  const ImageAxes layout(op, kAxes);
  const Tensor x = layout.image(op, op.input(2));
  Shape shape;
  if (op.input(0).static_count() == kAxes)  // The spatial sizes alone.
    shape = joined({x.size(0), filter_sizes(op, op.input(1), kAxes)[1]}, vector_input(op, 0, kAxes, "the sizes"));
  else
    shape = layout.to_rule(vector_input(op, 0, kAxes + 2, "the sizes"));
  for (const Expr size : shape) op.require(ge(size, 0), "the sizes must not be negative");

  check_undilated(op);
  check_channel_stride(op, layout, op.integers("strides"));
  const Tensor result(x.dtype, shape);
  const Shape filter = filter_sizes(op, op.input(1), kAxes);
  op.require(ge(filter[1], 1) && divisible(shape[1], filter[1]), "the channels must be a multiple of the filter's");
  const Tensor forward =
      rules::convolution(op, result, {x.dtype, filter}, nullptr, sliding_of(op, layout, op.integers("strides")),
                         op.simplify(floor_div(shape[1], filter[1])), x.dtype);
  for (int axis = 0; axis < x.rank(); ++axis)
    op.require_equal(x.size(axis), forward.size(axis), "the result's sizes must convolve to the input's");
  return layout.from_rule(result);
}

Tensor slide(Op& op, const ImageAxes& layout, IntList kernel, IntList strides) {
  rules::Sliding sliding = sliding_of(op, layout, strides);
  sliding.kernel = layout.spatial(op, kernel, "ksize");
  for (size_t i = 0; i < sliding.pads.size() && !sliding.kernel.empty(); ++i)
    if (sliding.pads[i] >= sliding.kernel[i % sliding.kernel.size()])
      op.unchecked(no_kernel("a pad as large as the window"));
  return rules::pool(op, layout.image(op, op.input(0)), sliding);
}

Tensor pool_with(Op& op, int axes, IntList kernel, IntList strides) {
  const ImageAxes layout(op, axes);
  op.expect(std::ssize(kernel) == axes + 2, "'ksize' must have {} entries", axes + 2);
  Tensor pooled = slide(op, layout, kernel, strides);
  if (axes == 3) check_channel_stride(op, layout, strides);
  if (const int64_t depth = kernel[layout.channel()]; depth != 1) {
    op.expect(depth > 0, "'ksize' must be positive");
    // Only a plain maximum pools the channels, and then nothing else.
    const bool is_plain_maximum = op.node().op == "MaxPool" || op.node().op == "MaxPoolV2";
    if (!is_plain_maximum || !is_all_ones(layout.spatial(op, kernel, "ksize")) || !std::ranges::equal(kernel, strides))
      return op.unchecked({pooled.dtype, op.unknown_shape(axes + 2)}, no_kernel("this window over the channels"));
    op.require(divisible(pooled.size(1), depth), "the channels must be a multiple of the window's depth");
    (*pooled.shape)[1] = floor_div(pooled.size(1), depth);
  }
  return layout.from_rule(pooled);
}

template <int kAxes>
Tensor pool(Op& op) {
  return pool_with(op, kAxes, op.integers("ksize"), op.integers("strides"));
}

Tensor pool_by_inputs(Op& op) {
  const std::optional<Ints> kernel = constant_input(op, 1, "the window");
  const std::optional<Ints> strides = constant_input(op, 2, "the list of strides");
  return kernel && strides ? pool_with(op, 2, *kernel, *strides) : Tensor(op.input(0).dtype, op.unknown_shape(4));
}

Tensors pool_with_places(Op& op) {
  const Tensor pooled = pool<2>(op);
  return {pooled, pooled.like(type_attribute(op, "Targmax", DType::Int64))};
}

Tensor patches(Op& op) {
  const ImageAxes layout(op, 2);
  const IntList kernel = op.attr<IntList>("ksizes");
  Tensor windows = slide(op, layout, kernel, op.integers("strides"));
  check_channel_stride(op, layout, op.integers("strides"));
  op.expect(kernel[layout.channel()] == 1, "'ksizes' must be 1 for the channels");
  for (const int64_t size : kernel) (*windows.shape)[1] *= size;
  return layout.from_rule(windows);
}

Tensor dilation(Op& op) {
  const ImageAxes layout(op, 2);
  const Tensor x = layout.image(op, op.input(0));
  const Shape filter = op.sizes(op.input(1), 3, "the filter");
  if (std::ranges::any_of(op.integers("rates"), [](int64_t rate) { return rate < 1; }))
    return op.unchecked(Tensor::unranked(x.dtype), "the runtime does not check that the rates are positive");
  const Expr channels = op.require_equal(x.size(1), filter[2], "the filter must have the input's channels");
  return layout.from_rule(convolve(op, layout, x, {channels, 1, filter[0], filter[1]}, channels));
}

/// No attribute gives the groups: a filter with fewer channels than the image has them.
PortLayout filter_layout(const NodeView& node, Port port) {
  if (!port.is_input(1)) return image_layout(node, port);
  PortLayout filter{.order = kSpaceFirst, .is_filter = true};
  const auto channels = [&](int input, const PortLayout& layout) -> int64_t {
    const size_t axis = layout.letters(node.rank(input).value_or(0)).find('C');
    return axis == std::string::npos ? 0 : node.input(input).size(static_cast<int>(axis)).constant().value_or(0);
  };
  if (const int64_t each = channels(1, filter); each > 0) filter.groups = channels(0, image_layout(node, {})) / each;
  return filter;
}

/// The inputs are the result's sizes, the filter and the image.
PortLayout transposed_layout(const NodeView& node, Port port) {
  if (port.is_input(1)) return {.order = kSpaceFirst, .is_filter = true};
  return port.is_input(2) || port.is_result() ? image_layout(node, {}) : PortLayout();
}

}  // namespace

void add_window_ops(Operators& ops) {
  ops.add("Conv2D", convolution<2>, {.layout = filter_layout});
  ops.add("Conv3D", convolution<3>, {.layout = filter_layout});
  ops.add("DepthwiseConv2dNative", depthwise_convolution, {.layout = filter_layout});
  ops.add("Conv2DBackpropInput", transposed_convolution<2>, {.layout = transposed_layout});
  ops.add("Conv3DBackpropInputV2", transposed_convolution<3>, {.layout = transposed_layout});
  ops.add("MaxPool AvgPool", pool<2>, {.layout = image_layout});
  ops.add("MaxPool3D AvgPool3D", pool<3>, {.layout = image_layout});
  ops.add("MaxPoolV2", pool_by_inputs, {.layout = image_layout});
  ops.add("MaxPoolWithArgmax", pool_with_places, {.layout = image_layout});
  ops.add("ExtractImagePatches", patches);
  ops.add("Dilation2D", dilation, {.layout = image_layout});
}

}  // namespace sw::tensorflow
