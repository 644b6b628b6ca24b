// Standard operators on quantized tensors, each of which comes with a scale and a zero point.
#include <algorithm>
#include <array>
#include <bit>

#include "ops/microsoft/families.h"
#include "ops/onnx/decoding.h"
#include "ops/onnx/specialist/families.h"
#include "ops/rules/assembling.h"
#include "ops/rules/axes.h"
#include "ops/rules/conditions.h"
#include "ops/rules/costs.h"
#include "ops/rules/elementwise.h"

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
      require_single(op, op.optional_input(i), "a scale or zero point");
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
  expect_for_runtime(op, op.input_count() == 5, "the result's zero point must be listed");
  return operands(op, [](int i) { return i == 0; }).front();
}

Tensor arithmetic(Op& op) {
  expect_scalars(op, {1, 2, 4, 5, 6, 7});
  return broadcast_operands(op, operands(op, [](int i) { return i == 0 || i == 3; }));
}

Tensor choice(Op& op) {
  return broadcast_operands(op, operands(op, [](int i) { return i <= 1 || i == 4; }));
}

Tensor softmax(Op& op) {
  Tensor result = activation(op);
  if (!result.ranked()) return op.unranked(result.dtype);
  op.normalize_axis(op.integer("axis", -1), result.rank());
  presume_filled(op, result.sizes());
  return result;
}

Tensor concatenation(Op& op) {
  const Tensors parts = operands(op, [](int i) { return i % 3 == 2; });
  op.expect(op.input_count() % 3 == 2, "each part must come with its scale and its zero point");
  for (int i = 2; i < op.input_count(); ++i) {
    const DType wanted = i % 3 == 0 ? DType::Float32 : op.input(1).dtype;
    expect_for_runtime(op, op.input(i).dtype == wanted, "the parts must have the result's type, and float32 scales");
  }
  return concat(op, refs(parts), op.attr<int64_t>("axis"), EmptyInputs::AreExempt).like();
}

/// Gathers rows and dequantizes them. Bytes hold several codes each, along the last axis. An index out of range gives
/// zeros.
Tensor gather_block_quantized(Op& op) {
  const Tensor& codes = op.input(0);
  const Tensor& indices = op.input(1);
  const Tensor& scales = op.input(2);
  if (!codes.ranked() || !indices.ranked() || codes.dtype == DType::Unknown) return op.unranked(scales.dtype);
  const bool of_bytes = codes.dtype == DType::UInt8;
  const bool of_floats = is_float(codes.dtype);
  const int64_t bits = op.integer("bits", 4);
  const int64_t block = op.integer("block_size", 128);
  op.expect(of_floats || bits == 4 || (of_bytes && (bits == 2 || bits == 8)), "{} cannot hold codes of {} bits",
            codes.dtype, bits);
  op.expect(block > 0 || (block == 0 && of_floats), "block_size must be positive");
  expect_for_runtime(op, block == 0 || (block >= 16 && std::has_single_bit(static_cast<uint64_t>(block))),
                     "block_size must be a power of 2 from 16 up");
  const int along = op.normalize_axis(op.integer("quantize_axis", 1), codes.rank());
  const int picked = op.normalize_axis(op.integer("gather_axis", 0), codes.rank());
  expect_for_runtime(op, !of_bytes || (picked == 0 && along == codes.rank() - 1 && along != picked),
                     "bytes must be gathered along the first axis, and quantized along the last");
  Shape table = codes.sizes();
  if (of_bytes) table.back() *= 8 / bits;

  Shape blocks = table;
  blocks[along] = block == 0 ? 1 : ceil_div(table[along], block);
  const Shape given = op.sizes(scales, codes.rank(), "the scales");
  for (int axis = 0; axis < codes.rank(); ++axis) {
    const Cond is_shared = Cond(of_floats && axis != along) && eq(given[axis], 1);
    op.require_of(given[axis], blocks[axis], eq(given[axis], blocks[axis]) || is_shared,
                  "axis {} of the scales must have one for each block", axis);
  }
  if (of_bytes) blocks[along] = ceil_div(blocks[along], 8 / bits);
  op.expect(!of_floats || !op.optional_input(3), "floats have no zero points");
  presume_shape(op, op.optional_input(3), blocks, "the tensor of zero points");

  Shape shape(table.span().first(picked));
  shape.append(indices.sizes());
  shape.append(table.span().subspan(picked + 1));
  return {scales.dtype, shape};
}

struct PackedType {
  int64_t id;
  int64_t elements;  ///< Of one block,
  int64_t bytes;     ///< which takes so many bytes.
};

constexpr auto kPackedTypes = std::to_array<PackedType>({
    {0, 1, 4},
    {1, 1, 2},
    {2, 32, 18},
    {6, 32, 22},
    {8, 32, 34},
    {13, 256, 176},
    {14, 256, 210},
    {16, 256, 66},
    {17, 256, 74},
    {18, 256, 98},
    {20, 32, 18},
    {22, 256, 82},
    {23, 256, 136},
    {30, 1, 2},
    {42, 64, 18},
});

/// An index out of range picks row 0.
Tensor gather_packed(Op& op) {
  const Shape table = op.sizes(op.input(0), 2, "the table");
  const Tensor& indices = op.input(1);
  const Expr width = head_count(op, "K");
  const DType type = onnx::dtype_attribute(op, "output_dtype", DType::BFloat16);
  const auto* packing = std::ranges::find(kPackedTypes, op.attr<int64_t>("packed_type"), &PackedType::id);
  if (packing == kPackedTypes.end())
    op.unchecked(kNoCpuKernel);
  else
    op.require_equal(table[1], require_quotient(op, width, packing->elements, "K") * packing->bytes,
                     "a row must hold K elements");
  if (!indices.ranked()) return op.unranked(type);
  op.require(ge(table[0], 1) || eq(indices.count(), 0), "the table must have a row");
  Shape shape = indices.sizes();
  shape.push_back(width);
  return {type, shape};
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

/// It reads the bytes of the rows that it picks.
Work packed_gather_cost(const CostQuery& q) {
  return {.other = q.result_count(), .reads = {{0, q.count(1) * q.size(0, 1)}}};
}

}  // namespace

void expect_scalars(Op& op, std::initializer_list<int> inputs) {
  for (const int index : inputs) {
    expect_for_runtime(op, op.optional_input(index) || index >= op.input_count(), "a zero point must not be blank");
    expect_rank(op, op.optional_input(index), 0, "a scale or zero point");
  }
}

void add_quantized(OpTable& table) {
  OpTable::Domain ms = table.domain(kDomain);
  for (const char* name : {"QLinearAdd", "QLinearMul"}) ms.add(name, Since{1}, arithmetic, {.axes = broadcast_axes});
  for (const char* name : {"QLinearLeakyRelu", "QLinearSigmoid"})
    ms.add(name, Since{1}, activation, {.axes = axes::in_place});
  ms.add("DynamicQuantizeLSTM", Since{1}, dynamic_lstm, {.axes = axes::all_mixed});
  ms.add("GatherBlockQuantized", Since{1}, gather_block_quantized,
         {.traits = Trait::Quantization, .axes = quantized_gather_axes});
  ms.add("GatherPacked", Since{1}, gather_packed,
         {.traits = Trait::Quantization, .axes = quantized_gather_axes, .cost = packed_gather_cost});
  ms.add("QLinearConcat", Since{1}, concatenation, {.axes = quantized_concat_axes});
  ms.add("QLinearSoftmax", Since{1}, softmax, {.axes = quantized_softmax_axes});
  ms.add("QLinearWhere", Since{1}, choice, {.axes = broadcast_axes});
}

}  // namespace sw::microsoft
