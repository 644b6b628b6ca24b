// Standard operators on quantized tensors, each of which comes with a scale and a zero point.
#include "ops/microsoft/families.h"
#include "ops/onnx/specialist/families.h"
#include "ops/rules/assembling.h"
#include "ops/rules/axes.h"
#include "ops/rules/conditions.h"
#include "ops/rules/elementwise.h"
#include "ops/rules/indexing.h"

namespace sw::microsoft {
namespace {

using namespace rules;

/// The shapes of some inputs, without their elements. Every other input is a scale or zero point.
Tensors operands(Op& op, FunctionRef<bool(int)> is_operand) {
  Tensors found;
  for (int i = 0; i < op.input_count(); ++i) {
    if (is_operand(i)) {
      found.push_back(op.input(i).like());
    } else {
      presume_count(op, op.optional_input(i), 1, "a scale or zero point");
    }
  }
  op.expect(!found.empty(), "an input is missing");
  return found;
}

TensorRefs refs(const Tensors& tensors) {
  TensorRefs pointers;
  for (const Tensor& tensor : tensors) pointers.push_back(&tensor);
  return pointers;
}

Tensor broadcast_operands(Op& op, const Tensors& tensors) {
  return {tensors.back().dtype, broadcast_shapes(op, refs(tensors)), {}};
}

Tensor activation(Op& op) {
  return operands(op, [](int i) { return i == 0; }).front();
}

Tensor arithmetic(Op& op) {
  return broadcast_operands(op, operands(op, [](int i) { return i == 0 || i == 3; }));
}

Tensor choice(Op& op) {
  return broadcast_operands(op, operands(op, [](int i) { return i <= 1 || i == 4; }));
}

Tensor softmax(Op& op) {
  Tensor result = activation(op);
  if (!result.ranked()) return op.unranked(result.dtype);
  presume_filled(op, result.sizes());
  return result;
}

Tensor concatenation(Op& op) {
  const Tensors parts = operands(op, [](int i) { return i % 3 == 2; });
  return concat(op, refs(parts), op.attr<int64_t>("axis"), EmptyInputs::AreExempt).like();
}

/// Gathers rows and dequantizes them. Bytes hold several codes each, along the last axis.
Tensor gather_block_quantized(Op& op) {
  const Tensor& codes = op.input(0);
  const DType type = op.input(2).dtype;
  if (!codes.ranked() || codes.dtype == DType::Unknown) return op.unranked(type);
  const int64_t bits = op.integer("bits", 4);
  const int64_t block = op.integer("block_size", 128);
  op.expect(bits >= 1 && bits <= 8 && block >= 1, "bits must lie within 1..8, and block_size must be positive");
  const int along = op.normalize_axis(op.integer("quantize_axis", 1), codes.rank());
  Shape table = codes.sizes();
  if (codes.dtype == DType::UInt8) table.back() *= 8 / bits;

  Shape blocks = table;
  blocks[along] = ceil_div(table[along], block);
  op.require_shape(&op.input(2), blocks, "the scales");
  if (codes.dtype == DType::UInt8) blocks[along] = ceil_div(blocks[along], 8 / bits);
  presume_shape(op, op.optional_input(3), blocks, "the tensor of zero points");
  return gather(op, {type, table}, op.input(1), op.integer("gather_axis", 0), NegativeIndex::CountsFromEnd);
}

/// Its weights are transposed, and the runtime does not check them.
Tensors dynamic_lstm(Op& op) {
  constexpr int kGates = 4;
  const Recurrence cell = decode_recurrence(op, kGates, 2);
  const Expr features = op.sizes(op.input(0), 3, "the input")[2];
  presume_shape(op, &op.input(1), {cell.directions, features, kGates * cell.hidden}, "the weight matrix");
  presume_shape(op, &op.input(2), {cell.directions, cell.hidden, kGates * cell.hidden}, "the recurrent weight matrix");
  for (int i = 8; i < 12; ++i) {
    const bool by_column = op.input(i).ranked() && op.input(i).rank() == 2;
    const Shape shape = by_column ? Shape{cell.directions, kGates * cell.hidden} : Shape{cell.directions};
    presume_shape(op, &op.input(i), shape, "a scale or zero point");
  }
  return recur(op, op.input(0), cell);
}

AxisUse quantized_softmax_axes(const AxisQuery& q) {
  const int64_t axis = q.node.integer("axis", -1);
  return q.input == 0 && q.node.integer("opset", 0) < 13 ? axes::mixing_from(q, axis) : axes::mixing_along(q, axis);
}

AxisUse quantized_concat_axes(const AxisQuery& q) {
  return q.input % 3 == 2 ? axes::moving_along(q, q.node.integer("axis", 0)) : AxisUse();
}

AxisUse quantized_gather_axes(const AxisQuery& q) {
  return q.input == 1 ? axes::gather(q, q.node.integer("gather_axis", 0)) : AxisUse();
}

}  // namespace

void add_quantized(OpTable& table) {
  OpTable::Domain ms = table.domain(kDomain);
  for (const char* name : {"QLinearAdd", "QLinearMul"}) ms.add(name, Since{1}, arithmetic, {.axes = broadcast_axes});
  for (const char* name : {"QLinearLeakyRelu", "QLinearSigmoid"})
    ms.add(name, Since{1}, activation, {.axes = axes::in_place});
  ms.add("DynamicQuantizeLSTM", Since{1}, dynamic_lstm, {.axes = axes::all_mixed});
  ms.add("GatherBlockQuantized", Since{1}, gather_block_quantized,
         {.traits = Trait::Quantization, .axes = quantized_gather_axes});
  ms.add("QLinearConcat", Since{1}, concatenation, {.axes = quantized_concat_axes});
  ms.add("QLinearSoftmax", Since{1}, softmax, {.axes = quantized_softmax_axes});
  ms.add("QLinearWhere", Since{1}, choice, {.axes = broadcast_axes});
}

}  // namespace sw::microsoft
