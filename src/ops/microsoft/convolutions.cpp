// Convolutions and pools that are fused, quantized or in another layout.
#include <algorithm>

#include "ops/microsoft/families.h"
#include "ops/onnx/decoding.h"
#include "ops/onnx/layouts.h"
#include "ops/rules/axes.h"
#include "ops/rules/conditions.h"
#include "ops/rules/windows.h"

namespace sw::microsoft {
namespace {

using namespace rules;

Tensor channels_first(const Tensor& x) {
  Tensor moved = x.like();
  if (x.ranked() && x.rank() > 2) std::rotate(moved.shape->begin() + 1, moved.shape->end() - 1, moved.shape->end());
  return moved;
}

Tensor channels_last(Tensor x) {
  if (x.ranked() && x.rank() > 2) std::rotate(x.shape->begin() + 1, x.shape->begin() + 2, x.shape->end());
  return x.like();
}

/// Applies a channels-first rule to input 0, whose channels may be last.
Tensor in_layout(Op& op, bool last, FunctionRef<Tensor(const Tensor&)> rule) {
  return last ? channels_last(rule(channels_first(op.input(0)))) : rule(op.input(0)).like();
}

Tensor convolve(Op& op, const Tensor& x, const Tensor& filter, const Tensor* bias, DType type) {
  return convolution(op, x, filter, bias, onnx::convolution_attributes(op), op.integer("group", 1), type);
}

void check_fused_activation(Op& op) {
  const std::string_view name = op.text("activation", "Relu");
  const size_t given = op.find<FloatList>("activation_params").value_or(FloatList()).size();
  const bool is_plain = name == "Relu" || name == "Tanh" || name == "Sigmoid" || name == "HardSwish";
  const size_t wanted = name == "LeakyRelu" ? 1 : name == "Clip" || name == "HardSigmoid" ? 2 : 0;
  if (!is_plain && (wanted == 0 || given != wanted)) op.unchecked("the activation is not known to run");
}

/// Input 3, if it is there, is added to the result.
Tensor fused_conv(Op& op) {
  check_fused_activation(op);
  Tensor result = convolve(op, op.input(0), op.input(1), op.optional_input(2), op.input(0).dtype);
  if (result.ranked() && op.optional_input(3)) {
    const Shape added = op.sizes(op.input(3), result.rank(), "the residual");
    for (int axis = 0; axis < result.rank(); ++axis)
      op.require(eq(added[axis], result.size(axis)) || eq(result.count(), 0),
                 "the residual must have the result's shape");
  }
  return result;
}

Tensor nhwc_conv(Op& op, const Tensor& filter) {
  op.unchecked(kNoCpuKernel);
  return in_layout(op, true, [&](const Tensor& x) { return convolve(op, x, filter, op.optional_input(2), x.dtype); });
}

Tensor quantized_conv(Op& op) {
  return in_layout(op, op.flag("channels_last"), [&](const Tensor& x) { return onnx::quantized_convolution(op, x); });
}

/// Inputs 1 to 4, where there are any, are the scales and zero points of the input and the result.
void require_pool_parameters(Op& op) {
  for (int i = 1; i < op.input_count(); ++i) require_single(op, op.optional_input(i), "a scale or zero point");
}

Tensor pool_in_layout(Op& op, bool last) {
  return in_layout(op, last, [&](const Tensor& x) { return pool(op, x, onnx::pool_attributes(op)); });
}

Tensor nhwc_max_pool(Op& op) {
  Tensor result = pool_in_layout(op, true);
  if (op.input(0).ranked()) presume_filled(op, op.input(0).sizes());
  return result;
}

Tensor quantized_pool(Op& op) {
  expect_scalars(op, {1, 2, 3, 4});
  return pool_in_layout(op, op.flag("channels_last"));
}

Tensor global_average(Op& op) {
  require_pool_parameters(op);
  return in_layout(op, op.flag("channels_last"), [&](const Tensor& x) {
    if (!x.ranked()) return op.unranked(x.dtype);
    op.expect(x.rank() >= 3, "the input must have rank 3 or more, not {}", x.rank());
    presume_filled(op, x.sizes());
    Shape shape = x.sizes();
    std::fill(shape.begin() + 2, shape.end(), 1);
    return Tensor(x.dtype, shape);
  });
}

Tensor masked_pool(Op& op) {
  return op.unchecked(pool_in_layout(op, false), "the conditions on the mask are not stated");
}

Tensor transposed_with_dynamic_pads(Op& op) {
  const Tensor& x = op.input(0);
  const std::optional<Ints> pads = op.optional_input(2) ? op.input(2).constant_values() : Ints();
  expect_for_runtime(op, !pads || !pads->empty(), "the pads must be given");
  expect_rank(op, op.optional_input(2), 1, "the pads");
  if (!pads) return op.unchecked(Tensor::unranked(x.dtype), "the pads are not constant");
  Sliding sliding = onnx::window_attributes(op);
  sliding.pads = *pads;
  return transposed_convolution(op, x, op.input(1), op.optional_input(3), sliding, op.integer("group", 1),
                                op.integers("output_padding"), {});
}

constexpr std::string_view kBlocked = "the size of a block of channels depends on the processor";

Tensor reorder_input(Op& op) {
  Shape shape = op.sizes(op.flag("channels_last") ? channels_first(op.input(0)) : op.input(0), 4, "the input");
  shape[1] = op.unknown_size(Bounds::at_least(op.bounds(shape[1]).lower()));
  return op.unchecked({op.input(0).dtype, shape}, kBlocked);
}

Tensor reorder_output(Op& op) {
  Shape shape = op.sizes(op.input(0), 4, "the input");
  shape[1] = op.attr<int64_t>("channels");
  op.require(ge(shape[1], 1), "channels must be positive");
  const Tensor result = op.unchecked({op.input(0).dtype, shape}, kBlocked);
  return op.flag("channels_last") ? channels_last(result) : result;
}

Tensor blocked_upsample(Op& op) {
  Shape shape = op.sizes(op.input(0), 4, "the input");
  const auto scales = op.attr<IntList>("scales");
  op.expect(scales.size() == 4 && std::ranges::min(scales) >= 1, "scales must give four positive factors");
  for (size_t axis = 0; axis < 4; ++axis) shape[axis] *= scales[axis];
  return op.unchecked({op.input(0).dtype, shape}, kBlocked);
}

axes::Channels stated_channels(const AxisQuery& q) {
  return q.node.flag("channels_last") ? axes::Channels::Last : axes::Channels::First;
}

/// Input 3 is added to the result.
AxisUse fused_conv_axes(const AxisQuery& q) { return q.input == 3 ? axes::batched<3>(q) : onnx::convolution_axes(q); }
AxisUse nhwc_conv_axes(const AxisQuery& q) { return axes::convolution(q, axes::Channels::Last); }
AxisUse nhwc_pool_axes(const AxisQuery& q) { return axes::pool(q, axes::Channels::Last); }
AxisUse quantized_conv_axes(const AxisQuery& q) { return axes::convolution(q, stated_channels(q)); }
AxisUse quantized_pool_axes(const AxisQuery& q) { return axes::pool(q, stated_channels(q)); }
AxisUse global_average_axes(const AxisQuery& q) { return axes::global_pool(q, stated_channels(q)); }

}  // namespace

void add_convolutions(OpTable& table) {
  OpTable::Domain ms = table.domain(kDomain);
  ms.add("ConvTransposeWithDynamicPads", Since{1}, transposed_with_dynamic_pads);
  ms.add("FusedConv", Since{1}, fused_conv, {.axes = fused_conv_axes, .layout = onnx::convolution_layout<>});
  ms.add("MaxpoolWithMask", Since{1}, masked_pool);
  ms.add("NhwcConv", Since{1}, [](Op& op) { return nhwc_conv(op, channels_first(op.input(1))); },
         {.axes = nhwc_conv_axes, .layout = onnx::with_channels_last<onnx::convolution_layout<>>});
  ms.add("NhwcFusedConv", Since{1}, [](Op& op) { return nhwc_conv(op, op.input(1)); },
         {.axes = nhwc_conv_axes, .layout = onnx::with_channels_last<onnx::convolution_layout<>>});
  ms.add("NhwcMaxPool", Since{1}, nhwc_max_pool,
         {.axes = nhwc_pool_axes, .layout = onnx::with_channels_last<onnx::image_layout>});
  ms.add("QLinearAveragePool", Since{1}, quantized_pool, {.axes = quantized_pool_axes, .layout = onnx::image_layout});
  ms.add("QLinearConv", Since{1}, quantized_conv, {.axes = quantized_conv_axes, .layout = onnx::convolution_layout<3>});
  ms.add("QLinearGlobalAveragePool", Since{1}, global_average,
         {.axes = global_average_axes, .layout = onnx::image_layout});

  OpTable::Domain blocked = table.domain("com.microsoft.nchwc");
  for (const char* name : {"AveragePool", "MaxPool"})
    blocked.add(name, Since{1}, [](Op& op) { return op.unchecked(pool_in_layout(op, false), kBlocked); });
  for (const char* name : {"GlobalAveragePool", "GlobalMaxPool"})
    blocked.add(name, Since{1}, [](Op& op) { return op.unchecked(global_average(op), kBlocked); });
  blocked.add("Conv", Since{1}, [](Op& op) { return op.unchecked(fused_conv(op), kBlocked); });
  blocked.add("ReorderInput", Since{1}, reorder_input);
  blocked.add("ReorderOutput", Since{1}, reorder_output);
  blocked.add("Upsample", Since{1}, blocked_upsample);
}

}  // namespace sw::microsoft
