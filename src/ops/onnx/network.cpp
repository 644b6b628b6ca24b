// Convolutions, pools and normalizations.
#include <algorithm>

#include "analysis/codes.h"
#include "ops/onnx/decoding.h"
#include "ops/onnx/layouts.h"
#include "ops/rules/axes.h"
#include "ops/rules/conditions.h"
#include "ops/rules/elements.h"
#include "ops/rules/elementwise.h"

namespace sw::onnx {
namespace {

Tensor conv(Op& op) {
  return rules::convolution(op, op.input(0), op.input(1), op.optional_input(2), convolution_attributes(op),
                            op.integer("group", 1), op.common_type(op.input(0), op.input(1)));
}

Tensor conv_transpose(Op& op) {
  return rules::transposed_convolution(op, op.input(0), op.input(1), op.optional_input(2), transposed_attributes(op),
                                       op.integer("group", 1), op.integers("output_padding"),
                                       op.integers("output_shape"));
}

/// ONNX Runtime pools an empty tensor only if it is the batch that is empty.
const Tensor& pooled_input(Op& op) {
  const Tensor& x = op.input(0);
  if (x.ranked() && x.rank() > 0)
    op.require(eq(x.size(0), 0) || !rules::is_empty(x.sizes().span().subspan(1)), "only the batch may be empty");
  return x;
}

Tensor pool(Op& op) {
  const auto is_dilated = [](int64_t dilation) { return dilation > 1; };
  if (op.text("auto_pad", "").starts_with("SAME") && std::ranges::any_of(op.integers("dilations"), is_dilated))
    op.warn(Code::RuntimeDiffers,
            "ONNX Runtime ignores the dilations in SAME padding, and so gives a smaller result than the specification");
  return rules::pool(op, pooled_input(op), pool_attributes(op));
}

Tensor global_pool(Op& op) { return rules::global_pool(op, pooled_input(op)); }

Tensors max_pool(Op& op) {
  const Tensor result = pool(op);
  return {result, result.like(DType::Int64)};
}

/// The channels of `[N, C, ...]`, which must have at least `least_rank` axes.
std::optional<Expr> channels(Op& op, int least_rank) {
  const Tensor& x = op.input(0);
  if (!x.ranked()) {
    op.unchecked("an input's rank is unknown");
    return std::nullopt;
  }
  op.expect(x.rank() >= least_rank, "the input must have rank {} or more", least_rank);
  return x.rank() == 1 ? 1 : x.size(1);
}

void require_parameters(Op& op, const Shape& shape) {
  for (int i = 1; i < op.input_count(); ++i) op.require_shape(&op.input(i), shape, "each parameter");
}

Tensor local_response(Op& op) {
  channels(op, 3);
  rules::expect_rank(op, &op.input(0), 4, "the input");
  const auto size = op.attr<int64_t>("size");
  const bool is_positive = op.find<float>("alpha").value_or(1) > 0;
  rules::expect_for_runtime(op, op.find<float>("beta").value_or(1) > 0 && is_positive,
                            "alpha and beta must be positive");
  rules::expect_for_runtime(op, size > 0 && size % 2 == 1, "the size must be positive and odd");
  return op.input(0).like();
}

/// The experimental operator, before it had `axes`.
Tensor image_mean_variance(Op& op) {
  rules::expect_rank(op, &op.input(0), 4, "the input");
  return op.input(0).like();
}

Tensor group_normalization(Op& op) {
  const auto groups = op.attr<int64_t>("num_groups");
  op.expect(groups >= 1, "there must be at least one group");
  if (const std::optional<Expr> count = channels(op, 2)) {
    op.require_of(*count, groups, divisible(*count, groups), "the groups must divide the channels");
    // The runtime expands this operator into others, which broadcast.
    rules::presume_filled(op, op.input(0).sizes());
    for (const int i : {1, 2})
      rules::presume_shape(op, &op.input(i), {op.version() < 21 ? groups : *count}, "a scale or bias");
  }
  return op.input(0).like();
}

Tensor mean_variance_normalization(Op& op) {
  const Tensor& x = op.input(0);
  if (!x.ranked()) return op.unranked(x.dtype);
  const Ints usual{0, 2, 3};
  const auto exists = [&](int64_t axis) { return axis >= -x.rank() && axis < x.rank(); };
  if (!std::ranges::all_of(op.find<IntList>("axes").value_or(usual), exists)) op.unchecked("an axis is out of range");
  return x.like();
}

/// `output_shape` states the sizes of the result, whatever those of the input.
AxisUse conv_transpose_axes(const AxisQuery& q) {
  return q.axis >= 2 && q.node.integers("output_shape") ? AxisUse() : convolution_axes(q);
}

/// Output 1 has positions in the whole flattened input.
AxisUse max_pool_axes(const AxisQuery& q) { return q.output == 0 ? pool_axes(q) : AxisUse::mixes(q.axis); }

AxisUse global_pool_axes(const AxisQuery& q) { return axes::global_pool(q, axes::Channels::First); }

/// In training, which more outputs also mean, the statistics are those of the batch at hand.
AxisUse batch_normalization_axes(const AxisQuery& q) {
  if (q.output != 0) return AxisUse::mixes();
  if (q.input != 0) return AxisUse::keeps(q.axis + 1);
  const bool is_training = q.node.flag("training_mode") || q.node.output_count() > 1;
  return is_training && q.axis != 1 ? AxisUse::mixes(q.axis) : AxisUse::keeps(q.axis);
}

AxisUse instance_normalization_axes(const AxisQuery& q) {
  return q.input == 0 ? axes::mixing_from(q, 2) : AxisUse::keeps(1);
}

AxisUse group_normalization_axes(const AxisQuery& q) { return q.input == 0 ? axes::mixing_from(q, 1) : AxisUse(); }

AxisUse mean_variance_axes(const AxisQuery& q) {
  const AxisUse use = axes::reduction(q, q.node.integers("axes").value_or(Ints{0, 2, 3}), true);
  return use.how == Along::Reduces ? AxisUse::mixes(q.axis) : use;
}

AxisUse local_response_axes(const AxisQuery& q) { return q.axis == 1 ? AxisUse::windows(1) : AxisUse::keeps(q.axis); }

}  // namespace

Tensors batch_normalization(Op& op) {
  const Tensor& x = op.input(0);
  const bool is_spatial = op.integer("spatial", 1) == 1;
  const bool is_training = op.version() < 14 ? op.output_count() > 1 : op.flag("training_mode");
  op.expect(op.version() < 14 || op.output_count() == (is_training ? 3 : 1),
            "there must be 3 outputs in training, and otherwise 1");
  rules::expect_for_runtime(op, is_spatial || !is_training, "training needs spatial=1");
  const TensorRefs parameters = op.inputs(1, 4);
  if (const std::optional<Expr> count = channels(op, 1))
    require_parameters(op, is_spatial || x.rank() == 1 ? Shape{*count} : Shape(x.sizes().span().subspan(1)));
  Tensors outputs(5, parameters[2]->like());
  outputs[0] = x.like();
  return outputs;
}

Tensor instance_normalization(Op& op) {
  if (op.input(0).ranked()) rules::presume_filled(op, op.input(0).sizes());
  if (const std::optional<Expr> count = channels(op, 3)) require_parameters(op, {*count});
  return op.input(0).like();
}

Tensors layer_normalization(Op& op) {
  const Tensor& x = op.input(0);
  const DType stash = dtype_attribute(op, "stash_type", DType::Float32);
  if (!x.ranked()) return {op.unranked(x.dtype), Tensor::unranked(stash), Tensor::unranked(stash)};
  const int first = op.normalize_axis(op.integer("axis", -1), x.rank());
  const std::span<const Expr> normalized = x.sizes().span().subspan(first);
  op.require(!rules::is_empty(normalized), "the normalized axes must not be empty");
  for (const Tensor* parameter : {&op.input(1), op.optional_input(2)})
    rules::require_broadcasts_to(op, parameter, x.sizes(), "a scale or bias");
  Shape statistics(x.sizes().span().first(first));
  statistics.resize(x.sizes().size(), 1);
  return {x.like(), {stash, statistics}, {stash, statistics}};
}

AxisUse layer_normalization_axes(const AxisQuery& q) {
  // The statistics owe nothing to the scale and the bias.
  return q.input != 0 && q.output != 0 ? AxisUse::ignores() : axes::mixing_from(q, q.node.integer("axis", -1));
}

AxisUse convolution_axes(const AxisQuery& q) { return axes::convolution(q, axes::Channels::First); }

AxisUse pool_axes(const AxisQuery& q) { return axes::pool(q, axes::Channels::First); }

void add_network_ops(OpTable::Domain onnx) {
  onnx.add("Conv", Since{1}, conv, {.axes = convolution_axes, .layout = convolution_layout<>});
  onnx.add("ConvTranspose", Since{1}, conv_transpose, {.axes = conv_transpose_axes, .layout = convolution_layout<>});
  onnx.add("MaxPool", Since{1}, max_pool, {.axes = max_pool_axes, .layout = image_layout});
  for (const char* name : {"AveragePool", "LpPool"})
    onnx.add(name, Since{1}, pool, {.axes = pool_axes, .layout = image_layout});
  for (const char* name : {"GlobalAveragePool", "GlobalLpPool", "GlobalMaxPool"})
    onnx.add(name, Since{1}, global_pool, {.axes = global_pool_axes, .layout = image_layout});

  onnx.add("BatchNormalization", Since{7}, batch_normalization,
           {.axes = batch_normalization_axes, .layout = image_layout});
  onnx.add("GroupNormalization", Since{18}, group_normalization,
           {.axes = group_normalization_axes, .layout = image_layout});
  onnx.add("InstanceNormalization", Since{6}, instance_normalization,
           {.axes = instance_normalization_axes, .layout = image_layout});
  onnx.add("LayerNormalization", Since{1}, layer_normalization,
           {.traits = Trait::AxesInPlace, .axes = layer_normalization_axes});
  onnx.add("MeanVarianceNormalization", Since{1}, image_mean_variance);
  onnx.add("MeanVarianceNormalization", Since{9}, mean_variance_normalization, {.axes = mean_variance_axes});
  onnx.add("RMSNormalization", Since{23}, [](Op& op) { return layer_normalization(op)[0].like(op.input(1).dtype); },
           {.axes = layer_normalization_axes});
  onnx.add("LRN", Since{1}, local_response, {.axes = local_response_axes, .layout = image_layout});
}

}  // namespace sw::onnx
