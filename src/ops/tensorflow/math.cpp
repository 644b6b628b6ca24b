// Elementwise operators, reductions and matrix products.
#include <algorithm>

#include "ops/rules/elements.h"
#include "ops/rules/elementwise.h"
#include "ops/rules/linear.h"
#include "ops/rules/reducing.h"
#include "ops/rules/zeros.h"
#include "ops/tensorflow/decode.h"

namespace sw::tensorflow {
namespace {

using rules::Binary;
using rules::Reduction;
using rules::Unary;

template <Binary kOp>
Tensor binary(Op& op) {
  return rules::binary(op, kOp, op.input(0), op.input(1));
}

template <Unary kOp>
Tensor unary(Op& op) {
  return rules::unary(op, kOp, op.input(0));
}

/// On floats these round too, where the shared rule would divide plainly.
template <Binary kOp>
Tensor integer_binary(Op& op) {
  return rules::binary(op, is_integer(op.input(0).dtype) ? kOp : Binary::Opaque, op.input(0), op.input(1));
}

/// Without `incompatible_shape_error`, shapes that do not broadcast give a scalar.
template <Binary kOp>
Tensor equality(Op& op) {
  if (op.flag("incompatible_shape_error", true)) return binary<kOp>(op);
  const Tensor& a = op.input(0);
  const Tensor& b = op.input(1);
  bool fits = a.ranked() && b.ranked();
  for (int axis = -1; fits && axis >= -std::min(a.rank(), b.rank()); --axis)
    fits = op.provably(broadcastable(a.size(axis), b.size(axis)));
  return fits ? binary<kOp>(op) : Tensor::unranked(DType::Bool);
}

Tensor add_all(Op& op) {
  same_shape(op, op.inputs());
  op.expect(op.input_count() > 0, "there must be an input");
  return rules::variadic(op, Binary::Add, op.inputs());
}

/// The first version broadcasts only its condition: a scalar, or a vector along the first axis.
Tensor select_rows(Op& op) {
  const Tensor& condition = op.input(0);
  const std::optional<Shape> shape = same_shape(op, op.inputs(1, 2));
  const DType dtype = op.common_type(op.inputs(1, 2));
  if (!shape || !has_rank_at_least(op, condition, 0)) return {dtype, shape, {}};
  if (condition.rank() == 1 && shape->size() > 1) {
    op.require_equal(condition.size(0), shape->front(), "the condition must have one element for each row");
    return {dtype, *shape};
  }
  if (condition.rank() > 0) op.require_shape(&condition, *shape, "the condition");
  return rules::where(op, condition, op.input(1), op.input(2));
}

Tensor clip_by_value(Op& op) {
  const Tensor& x = op.input(0);
  for (const Tensor* limit : op.inputs(1, 2))
    if (has_rank_at_least(op, *limit, 0) && limit->rank() > 0) same_shape(op, TensorRefs{&x, limit});
  const Tensor clipped = rules::binary(op, Binary::Max, rules::binary(op, Binary::Min, x, op.input(2)), op.input(1));
  return clipped.ranked() ? clipped : x.like();
}

Tensor magnitude(Op& op) { return op.input(0).like(type_attribute(op, "Tout", DType::Float32)); }

template <Reduction kHow>
Tensor reduce(Op& op) {
  const bool keep = op.flag("keep_dims");
  if (const std::optional<Ints> axes = constant_input(op, 1, "the list of axes")) {
    if (op.input(0).ranked()) rules::mark_axes(op, *axes, op.input(0).rank(), false);
    return rules::reduce(op, kHow, op.input(0), axes->span(), keep);
  }
  return rules::reduce_unknown_axes(op, op.input(0), op.input(1).static_count(), keep);
}

Tensor arg_extreme(Op& op) {
  const Tensor& x = op.input(0);
  const DType dtype = type_attribute(op, "output_type", DType::Int64);
  const std::optional<int64_t> axis = axis_input(op, 1);
  if (!axis) return resized(op, x, -1).like(dtype);
  if (x.ranked()) op.require(ge(x.size(op.normalize_axis(*axis, x.rank())), 1), "the axis must not be empty");
  return rules::arg_extreme(op, x, *axis, false, dtype);
}

Tensor scan(Op& op) {
  const Tensor& x = op.input(0);
  const std::optional<int64_t> axis = axis_input(op, 1);
  if (axis && op.node().op == "Cumsum")
    return rules::cumulative_sum(op, x, *axis, op.flag("exclusive"), op.flag("reverse"));
  if (axis && has_rank_at_least(op, x, 1)) op.normalize_axis(*axis, x.rank());
  return x.like();
}

Tensor matmul(Op& op) {
  const Tensor a(op.input(0).dtype, op.sizes(op.input(0), 2, "the first factor"));
  const Tensor b(op.input(1).dtype, op.sizes(op.input(1), 2, "the second factor"));
  return rules::matmul(op, a, b, op.common_type(a, b), {op.flag("transpose_a"), op.flag("transpose_b")});
}

Tensor batch_matmul(Op& op) {
  const Tensor& a = op.input(0);
  const Tensor& b = op.input(1);
  const bool ranked = has_rank_at_least(op, a, 2) && has_rank_at_least(op, b, 2);
  if (ranked && op.node().op == "BatchMatMul") {  // The first version does not broadcast.
    const Tensor batch(a.dtype, part(a.sizes(), 0, a.rank() - 2));
    op.require_shape(&batch, part(b.sizes(), 0, b.rank() - 2), "the batch");
  }
  const DType dtype = op.node().op == "BatchMatMulV3" ? type_attribute(op, "Tout") : op.common_type(a, b);
  return rules::matmul(op, a, b, dtype, {op.flag("adj_x"), op.flag("adj_y")});
}

Tensor square_matrices(Op& op) {
  const Tensor& x = op.input(0);
  if (!has_rank_at_least(op, x, 2)) return x.like();
  op.require_equal(x.size(-1), x.size(-2), "the matrices must be square");
  return op.node().op == "MatrixDeterminant" ? Tensor(x.dtype, part(x.sizes(), 0, x.rank() - 2)) : x.like();
}

Tensor unsorted_segments(Op& op) {
  const Tensor& data = op.input(0);
  const Tensor& ids = op.input(1);
  const Expr count = op.element(op.input(2), "the number of segments");
  op.require(ge(count, 0), "the number of segments must not be negative");
  if (!has_rank_at_least(op, ids, 0) || !has_rank_at_least(op, data, ids.rank())) return Tensor::unranked(data.dtype);
  op.require_shape(&ids, part(data.sizes(), 0, ids.rank()), "the segment ids");
  const ElementRange range = op.range(ids);
  if (!range.high || !op.provably(lt(*range.high, count))) op.unchecked("a segment id may be too large");
  return {data.dtype, joined({count}, part(data.sizes(), ids.rank()))};
}

Tensor sorted_segments(Op& op) {
  const Tensor& data = op.input(0);
  if (!has_rank_at_least(op, data, 1)) return data.like();
  op.require_shape(&op.input(1), {data.size(0)}, "the segment ids");
  op.data_condition("the segment ids are sorted and not negative");
  return {data.dtype, joined({op.data_size("segments", std::nullopt)}, part(data.sizes(), 1))};
}

/// The last `kAxes` axes go to the lengths of input 1, of which a real signal's spectrum keeps half.
template <int kAxes, bool kInverse>
Tensor real_fourier(Op& op) {
  const Tensor& x = op.input(0);
  const DType dtype =
      kInverse ? type_attribute(op, "Treal", DType::Float32) : type_attribute(op, "Tcomplex", DType::Complex64);
  const Exprs lengths = vector_input(op, 1, kAxes, "the transform's length");
  if (!has_rank_at_least(op, x, kAxes)) return Tensor::unranked(dtype);
  Shape shape = x.sizes();
  for (int i = 0; i < kAxes; ++i) {
    Expr& size = shape[x.rank() - kAxes + i];
    const Expr half = i + 1 < kAxes ? lengths[i] : select(eq(lengths[i], 0), 0, floor_div(lengths[i], 2) + 1);
    op.require(ge(lengths[i], 0), "the transform's length must not be negative");
    op.require(eq(size, 0) || ge(size, kInverse ? half : lengths[i]), "the signal must be as long as the transform");
    size = kInverse ? lengths[i] : half;
  }
  return {dtype, std::move(shape)};
}

void add_elementwise_ops(Operators& ops) {
  constexpr Trait kEach = Trait::Elementwise;
  constexpr Trait kEither = kEach | Trait::Commutative;
  constexpr Properties kZeroAtZero{.traits = kEach, .keeps_zeros = zeros::of_zeros};
  ops.add("Add", binary<Binary::Add>, kZeroAtZero);  // It also joins strings.
  ops.add("AddV2", binary<Binary::Add>, {.traits = kEither, .keeps_zeros = zeros::of_zeros});
  ops.add("Sub", binary<Binary::Sub>, kZeroAtZero);
  ops.add("Mul", binary<Binary::Mul>, {.traits = kEither, .keeps_zeros = zeros::of_product});
  ops.add("Div RealDiv", binary<Binary::TruncDiv>, {.traits = kEach, .keeps_zeros = zeros::of_quotient});
  ops.add("TruncateDiv", integer_binary<Binary::TruncDiv>, kEach);
  ops.add("FloorDiv", integer_binary<Binary::FloorDiv>, kEach);
  ops.add("FloorMod", integer_binary<Binary::FloorMod>, kEach);
  ops.add("Mod TruncateMod", integer_binary<Binary::TruncMod>, kEach);
  ops.add("Minimum", binary<Binary::Min>, kZeroAtZero);
  ops.add("Maximum", binary<Binary::Max>, kZeroAtZero);
  ops.add("LogicalAnd", binary<Binary::And>, {.traits = kEither, .keeps_zeros = zeros::of_zeros});
  ops.add("LogicalOr", binary<Binary::Or>, {.traits = kEither, .keeps_zeros = zeros::of_zeros});
  ops.add("Equal", equality<Binary::Equal>, kEither);
  ops.add("NotEqual", equality<Binary::NotEqual>, {.traits = kEither, .keeps_zeros = zeros::of_zeros});
  ops.add("Less", binary<Binary::Less>, kZeroAtZero);
  ops.add("LessEqual", binary<Binary::LessEqual>, kEach);
  ops.add("Greater", binary<Binary::Greater>, kZeroAtZero);
  ops.add("GreaterEqual", binary<Binary::GreaterEqual>, kEach);
  ops.add("SquaredDifference BitwiseAnd BitwiseOr BitwiseXor", binary<Binary::Opaque>, kZeroAtZero);
  ops.add("DivNoNan MulNoNan Atan2 Xdivy Xlogy Xlog1py LeftShift RightShift Igamma Igammac Zeta Polygamma NextAfter",
          binary<Binary::Opaque>, kEach);
  ops.add("Pow", [](Op& op) { return rules::power(op, op.input(0), op.input(1)); }, kEach);
  ops.add(
      "Complex", [](Op& op) { return binary<Binary::Opaque>(op).like(type_attribute(op, "Tout", DType::Complex64)); },
      kEach);
  ops.add("AddN AccumulateNV2", add_all, kZeroAtZero);

  ops.add("Neg", unary<Unary::Neg>, kZeroAtZero);
  ops.add("Abs", unary<Unary::Abs>, kZeroAtZero);
  ops.add("Sign", unary<Unary::Sign>, kZeroAtZero);
  ops.add("LogicalNot", unary<Unary::Not>, kEach);
  ops.add("Relu", unary<Unary::Relu>, kZeroAtZero);
  ops.add("Square", unary<Unary::Square>, kZeroAtZero);
  ops.add("Floor", unary<Unary::Floor>, kZeroAtZero);
  ops.add("Ceil", unary<Unary::Ceil>, kZeroAtZero);
  ops.add("Round Rint", unary<Unary::Round>, kZeroAtZero);
  ops.add("Exp", unary<Unary::Exp>, kEach);
  ops.add("Log", unary<Unary::Log>, kEach);
  ops.add("Sigmoid", unary<Unary::Sigmoid>, kEach);
  ops.add("Tanh", unary<Unary::Tanh>, kZeroAtZero);
  ops.add("Sqrt", unary<Unary::Sqrt>, kZeroAtZero);
  ops.add(
      "Asin Asinh Atan Atanh Sin Sinh Tan Expm1 Log1p Erf Relu6 Elu Selu LeakyRelu Softsign",
      [](Op& op) { return op.input(0).like(); }, kZeroAtZero);
  ops.add(
      "Acos Acosh Cos Cosh Rsqrt Reciprocal Inv Erfc Erfinv Ndtri Lgamma Digamma Softplus Invert "
      "Conj BesselI0e BesselI1e",
      [](Op& op) { return op.input(0).like(); }, kEach);
  ops.add("IsNan IsInf IsFinite", [](Op& op) { return op.input(0).like(DType::Bool); }, kEach);
  ops.add("Real Imag Angle ComplexAbs", magnitude, kEach);
  ops.add("Bucketize", [](Op& op) { return op.input(0).like(DType::Int32); }, kEach);
  ops.add("Cast", [](Op& op) { return rules::cast(op, op.input(0), type_attribute(op, "DstT")); }, kZeroAtZero);
  ops.add("Select", select_rows);
  ops.add("SelectV2", [](Op& op) { return rules::where(op, op.input(0), op.input(1), op.input(2)); }, kZeroAtZero);
  ops.add("ClipByValue", clip_by_value, {.traits = kEach, .keeps_zeros = zeros::of_clip});
}

}  // namespace

void add_math_ops(Operators& ops) {
  add_elementwise_ops(ops);
  ops.add("Sum", reduce<Reduction::Sum>, Trait::AxesInPlace);
  ops.add("Prod", reduce<Reduction::Product>, Trait::AxesInPlace);
  ops.add("Min All", reduce<Reduction::Min>, Trait::AxesInPlace);
  ops.add("Max Any", reduce<Reduction::Max>, Trait::AxesInPlace);
  ops.add("Mean EuclideanNorm", reduce<Reduction::Opaque>, Trait::AxesInPlace);
  ops.add("ArgMax ArgMin", arg_extreme);
  ops.add("Cumsum Cumprod CumulativeLogsumexp", scan);
  ops.add("UnsortedSegmentSum UnsortedSegmentProd UnsortedSegmentMin UnsortedSegmentMax", unsorted_segments);
  ops.add("SegmentSum SegmentProd SegmentMean SegmentMin SegmentMax", sorted_segments);

  ops.add("MatMul", matmul);
  ops.add("BatchMatMul BatchMatMulV2 BatchMatMulV3", batch_matmul);
  ops.add("Einsum", [](Op& op) {
    return rules::einsum(op, op.attr<std::string_view>("equation"), op.inputs(), rules::Labels::MustAgree);
  });
  ops.add("MatrixInverse Cholesky MatrixDeterminant", square_matrices);

  ops.add("FFT IFFT", keeps_shape<1>);
  ops.add("FFT2D IFFT2D", keeps_shape<2>);
  ops.add("RFFT", real_fourier<1, false>);
  ops.add("RFFT2D", real_fourier<2, false>);
  ops.add("IRFFT", real_fourier<1, true>);
  ops.add("IRFFT2D", real_fourier<2, true>);
}

}  // namespace sw::tensorflow
