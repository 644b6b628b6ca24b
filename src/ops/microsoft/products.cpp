// Matrix products: fused, quantized, and routed among experts.
#include <algorithm>
#include <bit>

#include "ops/microsoft/families.h"
#include "ops/onnx/decoding.h"
#include "ops/rules/axes.h"
#include "ops/rules/conditions.h"
#include "ops/rules/costs.h"
#include "ops/rules/elements.h"
#include "ops/rules/linear.h"

namespace sw::microsoft {
namespace {

using namespace rules;

Transposed transposed(const Op& op) { return {.a = op.flag("transA"), .b = op.flag("transB")}; }

/// `[rows, batch..., columns]` as `[batch..., rows, columns]`.
Tensor batch_first(Op& op, const Tensor& x) {
  if (!x.ranked()) return x.like();
  op.expect(x.rank() >= 3, "a transposed batch needs rank 3 or more, not {}", x.rank());
  Shape shape = x.sizes();
  presume_filled(op, shape);
  std::rotate(shape.begin(), shape.begin() + 1, shape.end() - 1);
  return {x.dtype, shape};
}

Tensor fused_matmul(Op& op) {
  const bool moves_batch = op.flag("transBatchA") || op.flag("transBatchB");
  if (moves_batch && op.input(0).ranked()) expect_rank(op, &op.input(1), op.input(0).rank(), "the second input");
  const Tensor a = op.flag("transBatchA") ? batch_first(op, op.input(0)) : op.input(0).like();
  const Tensor b = op.flag("transBatchB") ? batch_first(op, op.input(1)) : op.input(1).like();
  Transposed flips = transposed(op);
  flips.a = flips.a && !(a.ranked() && a.rank() == 1);
  flips.b = flips.b && !(b.ranked() && b.rank() == 1);
  return onnx::matmul(op, a, b, op.common_type(a, b), flips);
}

/// Inputs `scale` and `zero_point` dequantize the second matrix, and `bias` is added to each row.
Tensor dequantized_product(Op& op, DType type, int scale, int zero_point, int bias) {
  Tensor product = onnx::matmul(op, op.input(0), op.input(1), type);
  for (const int index : {scale, zero_point}) onnx::require_column_parameter(op, op.optional_input(index), op.input(1));
  const Expr columns = product.ranked() && product.rank() > 0 ? product.size(-1) : 1;
  presume_count(op, op.optional_input(bias), columns, "the bias");
  return product;
}

Tensor integer_product_to_float(Op& op) {
  presume_count(op, &op.input(2), 1, "the first scale");
  require_single(op, op.optional_input(4), "the first zero point");
  return dequantized_product(op, op.input(2).dtype, 3, 5, 6);
}

Tensor quantized_gemm(Op& op) {
  const Tensor* zero_point = op.optional_input(8);
  const DType type = zero_point ? zero_point->dtype : DType::Float32;
  Tensor product = gemm(op, op.input(0), op.input(3), op.optional_input(6), type, transposed(op));
  for (const int index : {1, 2, 7, 8}) require_single(op, op.optional_input(index), "a scale or zero point");
  for (const int index : {4, 5}) require_single(op, &op.input(index), "a scale or zero point of B", product.size(1));
  if (op.input(4).ranked()) presume_shape(op, &op.input(5), op.input(4).sizes(), "the zero point of B");
  if (!zero_point != !op.optional_input(7)) op.unchecked("the result has only one of a scale and a zero point");
  return product;
}

/// The product with a packed matrix of `K` by `N`, which the attributes describe.
Tensor packed_product(Op& op, Transposed flips) {
  const Shape matrix{op.attr<int64_t>("K"), op.attr<int64_t>("N")};
  op.require(ge(matrix[0], 1) && ge(matrix[1], 1), "K and N must be positive");
  return onnx::matmul(op, op.input(0), {op.input(0).dtype, matrix}, op.input(0).dtype, flips);
}

Expr block_size(const Op& op) {
  const auto size = op.attr<int64_t>("block_size");
  op.expect(size >= 1, "block_size must be positive");
  return size;
}

/// A matrix, which older files keep flat.
void presume_rows(Op& op, const Tensor* tensor, Expr rows, Expr columns, std::string_view what) {
  const bool is_flat = tensor && tensor->ranked() && tensor->rank() == 1;
  presume_shape(op, tensor, is_flat ? Shape{rows * columns} : Shape{rows, columns}, what);
}

Tensor matmul_n_bits(Op& op) {
  Tensor product = packed_product(op, {});
  const Expr columns = op.attr<int64_t>("N");
  const Expr blocks = ceil_div(op.attr<int64_t>("K"), block_size(op));
  const Expr block_bytes = ceil_div(block_size(op) * op.integer("bits", 4), 8);
  const Tensor& weights = op.input(1);
  // The runtime takes empty weights for ones that it has packed already.
  if (weights.ranked() && op.provably(!rules::is_empty(weights.sizes())))
    op.require_shape(&weights, {columns, blocks, block_bytes}, "the packed weights");
  else
    presume_shape(op, &weights, {columns, blocks, block_bytes}, "the packed weights");
  const auto block = static_cast<uint64_t>(op.attr<int64_t>("block_size"));
  const int64_t bits = op.integer("bits", 4);
  expect_for_runtime(op, block >= 16 && std::has_single_bit(block) && (block <= 256 || bits != 2),
                     "block_size must be a power of 2 from 16 up, and at 2 bits at most 256");
  presume_rows(op, &op.input(2), columns, blocks, "the tensor of scales");
  const Tensor* zero_points = op.optional_input(3);
  const bool packed = zero_points && zero_points->dtype == DType::UInt8;
  presume_rows(op, zero_points, columns, packed ? ceil_div(blocks * bits, 8) : blocks, "the tensor of zero points");
  expect_for_runtime(op, !zero_points || packed || (zero_points->dtype == op.input(2).dtype && bits != 8),
                     "zero points must be packed, or below 8 bits of the scales' type");
  if (const Tensor* groups = op.optional_input(4)) {
    if (bits != 4 || block > 256) op.unchecked("reordered groups are known to run only at 4 bits");
    presume_shape(op, groups, {op.attr<int64_t>("K")}, "the vector of groups");
    presume_elements(op, *groups, 0, blocks - 1, "the groups");
  }
  op.require_shape(op.optional_input(5), {columns}, "the bias");
  return product;
}

Tensor matmul_bnb4(Op& op) {
  Tensor product = packed_product(op, {.b = !op.flag("transB", true)});
  const Expr weights = Expr(op.attr<int64_t>("K")) * op.attr<int64_t>("N");
  presume_count(op, &op.input(1), ceil_div(weights, 2), "the vector of packed weights");
  presume_count(op, &op.input(2), ceil_div(weights, block_size(op)), "the vector of scales");
  return product;
}

Tensor matmul_fp_q4(Op& op) {
  const std::optional<Exprs> matrix = op.elements(op.input(2));
  if (!matrix) return op.unranked(DType::Float32);
  op.unchecked("the size of the packed weights depends on the processor");
  return onnx::matmul(op, op.input(0), {DType::Float32, *matrix}, DType::Float32);
}

Tensor gemm_fast_gelu(Op& op) {
  return op.unchecked(onnx::matmul(op, op.input(0), op.input(1), op.input(0).dtype), kNoCpuKernel);
}

Tensor gemm_float8(Op& op) {
  const DType type = dtype_from_onnx(op.integer("dtype", 1));
  return op.unchecked(gemm(op, op.input(0), op.input(1), nullptr, type, transposed(op)), kNoCpuKernel);
}

/// The first matrix is sparse, which no reader's tensor is.
Tensor sparse_product(Op& op) {
  const Tensor dense(op.input(1).dtype, op.sizes(op.input(0), 2, "the sparse matrix"));
  op.unchecked("the indices of a sparse matrix are not followed");
  return gemm(op, dense, op.input(1), nullptr, dense.dtype, transposed(op));
}

Tensor pairwise_distances(Op& op) {
  const Shape a = op.sizes(op.input(0), 2, "the first input");
  const Shape b = op.sizes(op.input(1), 2, "the second input");
  op.require_equal(a[1], b[1], "the points must have the same coordinates");
  presume_filled(op, {a[1]});
  return {op.input(0).dtype, {a[0], b[0]}};
}

Tensor inverse(Op& op) {
  const Tensor& x = op.input(0);
  if (!x.ranked()) return op.unranked(x.dtype);
  op.expect(x.rank() >= 2, "the input must have rank 2 or more, not {}", x.rank());
  unchecked_unless(op, eq(x.size(-2), x.size(-1)), "the matrices are square");
  return x.like();
}

AxisUse fused_matmul_axes(const AxisQuery& q) {
  if (q.node.flag("transBatchA") || q.node.flag("transBatchB")) return {};
  return axes::matmul(q, 0, 1, {q.node.flag("transA"), q.node.flag("transB")});
}

AxisUse quantized_gemm_axes(const AxisQuery& q) {
  constexpr int kBias = 6;
  if (q.input == kBias) return q.rank <= 2 ? AxisUse::broadcast(q.aligned(2)) : AxisUse();
  return axes::matmul(q, 0, 3, {q.node.flag("transA"), q.node.flag("transB")});
}

/// Each row of input 0 gives one row of the result.
AxisUse row_axes(const AxisQuery& q) { return axes::mixing_along(q, -1); }

AxisUse inverse_axes(const AxisQuery& q) { return axes::mixing_from(q, -2); }

/// As for a dense matrix, since the number of its elements is not known.
Work sparse_product_cost(const CostQuery& q) { return costs::products(q, q.size(0, q.node.flag("transA") ? 0 : 1)); }

}  // namespace

void add_products(OpTable& table) {
  OpTable::Domain ms = table.domain(kDomain);
  for (const char* name : {"FusedMatMul", "FusedMatMulActivation", "TransposeMatMul"})
    ms.add(name, Since{1}, fused_matmul, {.axes = fused_matmul_axes});
  ms.add("SparseToDenseMatMul", Since{1}, sparse_product, {.cost = sparse_product_cost});
  ms.add("CDist", Since{1}, pairwise_distances);
  ms.add("DynamicQuantizeMatMul", Since{1}, [](Op& op) { return dequantized_product(op, op.input(0).dtype, 2, 3, 4); },
         {.axes = axes::all_mixed});
  ms.add("GemmFastGelu", Since{1}, gemm_fast_gelu, {.axes = onnx::matmul_axes});
  ms.add("GemmFloat8", Since{1}, gemm_float8);
  ms.add("Inverse", Since{1}, inverse, {.axes = inverse_axes});
  ms.add("MatMulBnb4", Since{1}, matmul_bnb4, {.axes = row_axes});
  ms.add("MatMulFpQ4", Since{1}, matmul_fp_q4, {.axes = row_axes});
  ms.add("MatMulInteger16", Since{1}, [](Op& op) { return onnx::matmul(op, op.input(0), op.input(1), DType::Int32); },
         {.axes = onnx::matmul_axes});
  ms.add("MatMulIntegerToFloat", Since{1}, integer_product_to_float, {.axes = onnx::matmul_axes});
  ms.add("MatMulNBits", Since{1}, matmul_n_bits, {.axes = row_axes});
  ms.add("QGemm", Since{1}, quantized_gemm, {.axes = quantized_gemm_axes});
}

}  // namespace sw::microsoft
