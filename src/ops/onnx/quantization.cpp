// Quantizing, dequantizing, and the operators that work on quantized tensors.
#include "ops/onnx/decoding.h"
#include "ops/onnx/layouts.h"
#include "ops/rules/axes.h"
#include "ops/rules/conditions.h"
#include "ops/rules/linear.h"

namespace sw::onnx {
namespace {

/// A scale or zero point is one number, one per place on an axis, or one per block along it.
void require_parameter(Op& op, const Tensor* parameter) {
  const Tensor& x = op.input(0);
  if (!parameter) return;
  const int64_t block = op.integer("block_size", 0);
  if (block <= 0 && parameter->static_count() == 1 && parameter->rank() <= 1) return;
  if (!x.ranked() || !parameter->ranked()) return op.unchecked("an input's rank is unknown");

  const int axis = op.normalize_axis(op.integer("axis", 1), x.rank());
  if (block > 0) {
    Shape blocks = x.sizes();
    blocks[axis] = ceil_div(blocks[axis], block);
    return op.require_shape(parameter, blocks, "a scale or zero point");
  }
  const Expr count = op.sizes(*parameter, 1, "a scale or zero point")[0];
  op.require_of(count, x.size(axis), eq(count, x.size(axis)) || eq(count, 1),
                "there must be a scale for each place on axis {}", axis);
}

void require_scale_and_zero_point(Op& op) {
  const Tensor& scale = op.input(1);
  const Tensor* zero_point = op.optional_input(2);
  require_parameter(op, &scale);
  require_parameter(op, zero_point);
  if (zero_point && zero_point->ranked() && scale.ranked())
    rules::require_for_runtime(op, eq(scale.count(), zero_point->count()), "each scale must have its zero point");
}

Tensor quantized_convolution(Op& op, int filter, const Tensor* bias, DType dtype) {
  return rules::convolution(op, op.input(0), op.input(filter), bias, convolution_attributes(op), op.integer("group", 1),
                            dtype);
}

/// A zero point for each row would have to run with the rows.
template <int kSecond>
AxisUse quantized_matmul_axes(const AxisQuery& q) {
  return q.node.has_input(2) && q.node.input(2).static_count() != 1 ? AxisUse() : axes::matmul(q, 0, kSecond);
}

/// The scale comes from all the elements.
AxisUse dynamic_quantization_axes(const AxisQuery& q) {
  return q.output == 0 ? AxisUse::mixes(q.axis) : AxisUse::reduces();
}

}  // namespace

Tensor quantize_linear(Op& op) {
  const Tensor* zero_point = op.optional_input(2);
  require_scale_and_zero_point(op);
  return op.input(0).like(zero_point ? zero_point->dtype : dtype_attribute(op, "output_dtype", DType::UInt8));
}

Tensor dequantize_linear(Op& op) {
  require_scale_and_zero_point(op);
  return op.input(0).like(dtype_attribute(op, "output_dtype", op.input(1).dtype));
}

AxisUse quantization_axes(const AxisQuery& q) {
  const int64_t stated = q.node.integer("axis", 1);
  if (q.node.integer("block_size", 0) > 0) return q.is(stated) ? AxisUse::mixes(q.axis) : AxisUse::keeps(q.axis);
  if (q.input == 0) return AxisUse::keeps(q.axis);
  const std::optional<int> rank = q.node.rank(0);
  if (!rank || stated < -*rank || stated >= *rank) return {};
  return AxisUse::broadcast(static_cast<int>(stated < 0 ? stated + *rank : stated));
}

void add_quantization_ops(OpTable::Domain onnx) {
  onnx.add("QuantizeLinear", Since{10}, quantize_linear,
           {.traits = Trait::Quantization | Trait::AxesInPlace, .axes = quantization_axes});
  onnx.add("DequantizeLinear", Since{10}, dequantize_linear,
           {.traits = Trait::Quantization | Trait::AxesInPlace, .axes = quantization_axes});
  const auto dynamic = [](Op& op) -> Tensors {
    return {op.input(0).like(DType::UInt8), {DType::Float32, {}}, {DType::UInt8, {}}};
  };
  onnx.add("DynamicQuantizeLinear", Since{11}, dynamic,
           {.traits = Trait::Quantization | Trait::AxesInPlace, .axes = dynamic_quantization_axes});

  onnx.add("ConvInteger", Since{10}, [](Op& op) { return quantized_convolution(op, 1, nullptr, DType::Int32); },
           {.axes = convolution_axes, .layout = convolution_layout<>});
  onnx.add("QLinearConv", Since{10},
           [](Op& op) { return quantized_convolution(op, 3, op.optional_input(8), op.input(7).dtype); },
           {.axes = convolution_axes, .layout = convolution_layout<3>});
  onnx.add("MatMulInteger", Since{10}, [](Op& op) { return matmul(op, op.input(0), op.input(1), DType::Int32); },
           {.axes = quantized_matmul_axes<1>});
  onnx.add("QLinearMatMul", Since{10}, [](Op& op) { return matmul(op, op.input(0), op.input(3), op.input(7).dtype); },
           {.axes = quantized_matmul_axes<3>});
}

}  // namespace sw::onnx
