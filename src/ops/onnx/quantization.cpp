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
  if (parameter->static_count() == 1 && parameter->rank() <= 1)
    return rules::expect_for_runtime(op, block <= 0, "a single scale must have a block_size of 0");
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

Tensor integer_convolution(Op& op) {
  for (const int index : {2, 3}) rules::require_single(op, op.optional_input(index), "a zero point");
  return rules::convolution(op, op.input(0), op.input(1), nullptr, convolution_attributes(op), op.integer("group", 1),
                            DType::Int32);
}

Tensor integer_matmul(Op& op) {
  rules::require_single(op, op.optional_input(2), "the zero point of the first matrix");
  require_column_parameter(op, op.optional_input(3), op.input(1));
  return matmul(op, op.input(0), op.input(1), DType::Int32);
}

Tensor quantized_matmul(Op& op) {
  for (const int index : {1, 2, 6, 7}) rules::require_single(op, &op.input(index), "a scale or zero point");
  for (const int index : {4, 5}) require_column_parameter(op, &op.input(index), op.input(3));
  if (op.input(4).ranked() && op.input(4).static_count() != 1)
    rules::presume_shape(op, &op.input(5), op.input(4).sizes(), "the zero point of the second matrix");
  return matmul(op, op.input(0), op.input(3), op.input(7).dtype);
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

void require_column_parameter(Op& op, const Tensor* parameter, const Tensor& matrix) {
  if (!parameter || (parameter->static_count() == 1 && parameter->rank() <= 1)) return;
  if (!parameter->ranked() || !matrix.ranked() || matrix.rank() < 2)
    return op.unchecked("the form of a scale or zero point is not known to run");
  if (parameter->rank() == 1 && matrix.rank() == 2)
    return rules::require_single(op, parameter, "a scale or zero point of the second matrix", matrix.size(-1));
  Shape row = matrix.sizes();
  row[row.size() - 2] = 1;
  rules::presume_shape(op, parameter, row, "a scale or zero point of the second matrix");
}

Tensor quantized_convolution(Op& op, const Tensor& x) {
  const Tensor& filter = op.input(3);
  const Expr filters = filter.ranked() && filter.rank() > 0 ? filter.size(0) : 1;
  for (const int index : {1, 2, 6, 7}) rules::require_single(op, &op.input(index), "a scale or zero point");
  for (const int index : {4, 5})
    rules::require_single(op, &op.input(index), "a scale or zero point of the filter", filters);
  return rules::convolution(op, x, filter, op.optional_input(8), convolution_attributes(op), op.integer("group", 1),
                            op.input(7).dtype);
}

Tensor quantize_linear(Op& op) {
  const Tensor* zero_point = op.optional_input(2);
  require_scale_and_zero_point(op);
  const DType type = dtype_attribute(op, "output_dtype", zero_point ? zero_point->dtype : DType::UInt8);
  op.expect(!zero_point || zero_point->dtype == DType::Unknown || zero_point->dtype == type,
            "output_dtype must be the type of the zero point");
  return op.input(0).like(type);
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

  onnx.add("ConvInteger", Since{10}, integer_convolution, {.axes = convolution_axes, .layout = convolution_layout<>});
  onnx.add("QLinearConv", Since{10}, [](Op& op) { return quantized_convolution(op, op.input(0)); },
           {.axes = convolution_axes, .layout = convolution_layout<3>});
  onnx.add("MatMulInteger", Since{10}, integer_matmul, {.axes = quantized_matmul_axes<1>});
  onnx.add("QLinearMatMul", Since{10}, quantized_matmul, {.axes = quantized_matmul_axes<3>});
}

}  // namespace sw::onnx
