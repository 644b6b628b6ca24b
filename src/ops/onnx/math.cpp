// Elementwise arithmetic, reductions, matrix products and random numbers.
#include <algorithm>

#include "graph/axes.h"
#include "ops/onnx/choices.h"
#include "ops/onnx/decoding.h"
#include "ops/rules/axes.h"
#include "ops/rules/conditions.h"
#include "ops/rules/elements.h"
#include "ops/rules/elementwise.h"
#include "ops/rules/linear.h"
#include "ops/rules/reducing.h"
#include "ops/rules/zeros.h"

namespace sw::onnx {
namespace {

using rules::Binary;
using rules::Reduction;
using rules::Unary;

constexpr Trait kElementwise = Trait::Elementwise;
constexpr Trait kCommutative = Trait::Elementwise | Trait::Commutative;
constexpr Properties kZeroAtZero{.traits = kElementwise, .keeps_zeros = zeros::of_zeros};
constexpr Properties kCommutativeZeroAtZero{.traits = kCommutative, .keeps_zeros = zeros::of_zeros};

template <Binary kOp>
Tensor binary(Op& op) {
  return rules::binary(op, kOp, op.input(0), op.input(1));
}

template <Binary kOp>
Tensor variadic(Op& op) {
  if (op.version() < 8 && op.input(0).ranked())
    for (const Tensor* input : op.inputs(1)) op.require_shape(input, op.input(0).sizes(), "each input");
  return rules::variadic(op, kOp, op.inputs());
}

template <Unary kOp>
Tensor unary(Op& op) {
  return rules::unary(op, kOp, op.input(0));
}

Tensor predicate(Op& op) { return op.input(0).like(DType::Bool); }

Tensor clip(Op& op) {
  if (op.version() < 11 && op.input_count() == 1) return op.input(0).like();
  return rules::clip(op, op.input(0), op.optional_input(1), op.optional_input(2));
}

Tensor cast_to(Op& op, DType type) {
  const bool is_float8 = type >= DType::Float8E4M3FN && type <= DType::Float8E5M2FNUZ;
  const bool is_exponent = type == DType::Float8E8M0;
  const std::string_view rounding = op.text("round_mode", "up");
  rules::expect_for_runtime(op, op.flag("saturate", true) || is_float8 || is_exponent, "only a float8 can saturate");
  rules::expect_for_runtime(op, rounding == "up" || (is_exponent && (rounding == "down" || rounding == "nearest")),
                            "only float8e8m0 has a round_mode: up, down or nearest");
  if (op.integer("saturate", 1) != int64_t{op.flag("saturate", true)})
    return op.unchecked(op.input(0).like(type), "saturate is neither 0 nor 1");
  return rules::cast(op, op.input(0), type);
}

Tensor cast(Op& op) {
  const DType type = dtype_from_onnx(op.attr<int64_t>("to"));
  if (type == DType::Unknown) op.unchecked("the type to cast to is not known");
  return cast_to(op, type);
}

Tensor modulo(Op& op) {
  if (op.flag("fmod")) return binary<Binary::TruncMod>(op);
  rules::expect_for_runtime(op, !is_float(op.input(0).dtype) || op.version() >= 28,
                            "floats need fmod=1 before opset 28");
  return binary<Binary::FloorMod>(op);
}

Tensor full_match(Op& op) {
  check_pattern(op, op.attr<std::string_view>("pattern"));
  return predicate(op);
}

/// ONNX Runtime returns a lone element before it looks at the axes.
bool is_scalar(const Tensor& x) { return x.ranked() && x.rank() == 0; }

/// To ONNX Runtime only 1 sets a flag of a reduction.
Tensor reduce(Op& op, Reduction how) {
  const Tensor& x = op.input(0);
  const bool keep_axes = op.integer("keepdims", 1) == 1;
  const bool keeps_all = op.integer("noop_with_empty_axes", 0) == 1;
  rules::expect_rank(op, op.optional_input(1), 1, "the axes");
  if (x.dtype == DType::Bool && x.ranked()) rules::presume_filled(op, x.sizes());
  const IntegerList list = integer_list(op, "axes", 1);
  const std::optional<Ints> axes = list.is_given ? list.numbers() : Ints();
  if (!axes)
    return rules::reduce_unknown_axes(op, x, list.elements ? std::optional(std::ssize(*list.elements)) : std::nullopt,
                                      keep_axes);
  if (axes->empty() && !keeps_all) return rules::reduce(op, how, x, std::nullopt, keep_axes);

  if (is_scalar(x) && !axes->empty()) return op.unchecked(x.like(), "a scalar has no axes");
  return rules::reduce(op, how, x, *axes, keep_axes);
}

template <Reduction kHow>
Tensor reduce(Op& op) {
  return reduce(op, kHow);
}

AxisUse reduce_axes(const AxisQuery& q) {
  const IntegerList list = integer_list(q.node, "axes", 1);
  const std::optional<Ints> named = list.is_given ? list.numbers() : Ints();
  if (!named) return {};
  const bool takes_all = named->empty() && !q.node.flag("noop_with_empty_axes");
  return axes::reduction(q, takes_all ? first_axes(q.rank) : *named, q.node.flag("keepdims", true));
}

AxisUse arg_extreme_axes(const AxisQuery& q) {
  return axes::reduction(q, {q.node.integer("axis", 0)}, q.node.flag("keepdims", true));
}

Tensor arg_extreme(Op& op) {
  if (is_scalar(op.input(0))) return op.unchecked({DType::Int64, {}}, "a scalar has no axes");
  return rules::arg_extreme(op, op.input(0), op.integer("axis", 0), op.integer("keepdims", 1) == 1, DType::Int64);
}

/// For an operator that keeps the shape and works along one axis.
Tensor along_axis(Op& op, int64_t axis) {
  const Tensor& x = op.input(0);
  if (!x.ranked()) return op.unranked(x.dtype);
  op.normalize_axis(axis, x.rank());
  return x.like();
}

template <int kDefault>
AxisUse mixes_its_axis(const AxisQuery& q) {
  return axes::mixing_along(q, q.node.integer("axis", kDefault));
}

/// Before version 13 a softmax flattens all the axes from its own on.
AxisUse flat_softmax_axes(const AxisQuery& q) { return axes::mixing_from(q, q.node.integer("axis", 1)); }

Tensor lp_normalization(Op& op) {
  if (op.input(0).ranked()) rules::presume_filled(op, op.input(0).sizes());
  return along_axis(op, op.integer("axis", -1));
}

Tensor cumulative(Op& op, bool is_sum) {
  rules::require_single(op, &op.input(1), "the axis");
  const std::optional<int64_t> axis = op.element(op.input(1), "the axis").constant();
  if (!axis) return op.unchecked(op.input(0).like(), "the axis is unknown");
  return is_sum ? rules::cumulative_sum(op, op.input(0), *axis, op.flag("exclusive"), op.flag("reverse"))
                : along_axis(op, *axis);
}

AxisUse cumulative_axes(const AxisQuery& q) { return axes::mixing_along(q, q.node.number(1)); }

/// A may have any rank from 1 up.
Tensor batched_gemm(Op& op) {
  const DType dtype = op.common_type(op.input(0), op.input(1));
  const Tensor b(dtype, op.sizes(op.input(1), 2, "B"));
  Tensor result = rules::matmul(op, op.input(0), b, dtype, {op.flag("transA"), op.flag("transB")});
  if (result.ranked()) rules::require_broadcasts_to(op, op.optional_input(2), result.sizes(), "the bias");
  return result;
}

Tensor einsum(Op& op) {
  for (const Tensor* operand : op.inputs())
    if (operand->ranked()) rules::presume_filled(op, operand->sizes());
  return rules::einsum(op, op.attr<std::string_view>("equation"), op.inputs(), rules::Labels::Broadcast);
}

AxisUse einsum_axes(const AxisQuery& q) { return axes::einsum(q, q.node.text("equation", "")); }

AxisUse cast_like_axes(const AxisQuery& q) { return q.input == 0 ? AxisUse::keeps(q.axis) : AxisUse::ignores(); }

void check_distribution(Op& op) {
  const float low = op.find<float>("low").value_or(0);
  const float high = op.find<float>("high").value_or(1);
  const bool is_proper = op.find<float>("scale").value_or(1) > 0 && low <= high;
  rules::unchecked_unless(op, Cond(is_proper), "the scale is positive, and low is at most high");
}

Tensor random(Op& op) {
  check_distribution(op);
  const IntList shape = op.attr<IntList>("shape");
  return {dtype_attribute(op, "dtype", DType::Float32), Shape(shape.begin(), shape.end())};
}

Tensor random_like(Op& op) {
  check_distribution(op);
  return op.input(0).like(dtype_attribute(op, "dtype", op.input(0).dtype));
}

void add_elementwise(OpTable::Domain onnx) {
  for (const char* name :
       {"Acos", "Acosh", "BitwiseNot", "Cos", "Cosh", "HardSigmoid", "Shrink", "Softplus", "ThresholdedRelu"})
    onnx.add(name, Since{1}, same_as_input, kElementwise);
  for (const char* name : {"Asin", "Asinh", "Atan", "Atanh", "Celu", "Elu", "Erf", "Expm1", "Gelu", "HardSwish",
                           "LeakyRelu", "Log1p", "Mish", "Selu", "Sin", "Sinh", "Softsign", "Swish", "Tan"})
    onnx.add(name, Since{1}, same_as_input, kZeroAtZero);
  for (const char* name : {"IsInf", "IsNaN"}) onnx.add(name, Since{1}, predicate, kElementwise);
  onnx.add("RegexFullMatch", Since{20}, full_match, kElementwise);
  for (const char* name : {"BitwiseAnd", "BitwiseOr", "BitwiseXor"})
    onnx.add(name, Since{18}, binary<Binary::Opaque>, kCommutativeZeroAtZero);
  for (const char* name : {"BitShift", "StringConcat"}) onnx.add(name, Since{1}, binary<Binary::Opaque>, kElementwise);
  onnx.add("PRelu", Since{1}, binary<Binary::Opaque>, kZeroAtZero);

  onnx.add("Abs", Since{1}, unary<Unary::Abs>, kZeroAtZero);
  onnx.add("Ceil", Since{1}, unary<Unary::Ceil>, kZeroAtZero);
  onnx.add("Exp", Since{1}, unary<Unary::Exp>, kElementwise);
  onnx.add("Log", Since{1}, unary<Unary::Log>, kElementwise);
  onnx.add("Sigmoid", Since{1}, unary<Unary::Sigmoid>, kElementwise);
  onnx.add("Tanh", Since{1}, unary<Unary::Tanh>, kZeroAtZero);
  onnx.add("Floor", Since{1}, unary<Unary::Floor>, kZeroAtZero);
  onnx.add("Neg", Since{1}, unary<Unary::Neg>, kZeroAtZero);
  onnx.add("Not", Since{1}, unary<Unary::Not>, kElementwise);
  onnx.add("Reciprocal", Since{1}, unary<Unary::Reciprocal>, kElementwise);
  onnx.add("Relu", Since{1}, unary<Unary::Relu>, kZeroAtZero);
  onnx.add("Round", Since{11}, unary<Unary::Round>, kZeroAtZero);
  onnx.add("Sign", Since{9}, unary<Unary::Sign>, kZeroAtZero);
  onnx.add("Sqrt", Since{1}, unary<Unary::Sqrt>, kZeroAtZero);

  onnx.add("Add", Since{7}, binary<Binary::Add>, kCommutativeZeroAtZero);
  onnx.add("And", Since{7}, binary<Binary::And>, kCommutativeZeroAtZero);
  onnx.add("Div", Since{7}, binary<Binary::TruncDiv>, {.traits = kElementwise, .keeps_zeros = zeros::of_quotient});
  onnx.add("Equal", Since{7}, binary<Binary::Equal>, kCommutative);
  onnx.add("Greater", Since{7}, binary<Binary::Greater>, kZeroAtZero);
  onnx.add("GreaterOrEqual", Since{12}, binary<Binary::GreaterEqual>, kElementwise);
  onnx.add("Less", Since{7}, binary<Binary::Less>, kZeroAtZero);
  onnx.add("LessOrEqual", Since{12}, binary<Binary::LessEqual>, kElementwise);
  onnx.add("Mul", Since{7}, binary<Binary::Mul>, {.traits = kCommutative, .keeps_zeros = zeros::of_product});
  onnx.add("Or", Since{7}, binary<Binary::Or>, kCommutativeZeroAtZero);
  onnx.add("Sub", Since{7}, binary<Binary::Sub>, kZeroAtZero);
  onnx.add("Xor", Since{7}, binary<Binary::Xor>, kCommutativeZeroAtZero);
  onnx.add("Max", Since{6}, variadic<Binary::Max>, kZeroAtZero);
  onnx.add("Mean", Since{6}, variadic<Binary::Opaque>, kZeroAtZero);
  onnx.add("Min", Since{6}, variadic<Binary::Min>, kZeroAtZero);
  onnx.add("Sum", Since{6}, variadic<Binary::Add>, kZeroAtZero);

  const auto pow = [](Op& op) { return rules::power(op, op.input(0), op.input(1)); };
  onnx.add("Mod", Since{10}, modulo, kElementwise);
  onnx.add("Pow", Since{7}, pow, kElementwise);
  onnx.add("Where", Since{9}, where, kZeroAtZero);
  onnx.add("Clip", Since{6}, clip, {.traits = kElementwise, .keeps_zeros = zeros::of_clip});
  onnx.add("Cast", Since{6}, cast, kZeroAtZero);
  onnx.add("CastLike", Since{15}, [](Op& op) { return cast_to(op, op.input(1).dtype); }, {.axes = cast_like_axes});
}

void add_reductions(OpTable::Domain onnx) {
  for (const char* name : {"ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceMean", "ReduceSumSquare"})
    onnx.add(name, Since{1}, reduce<Reduction::Opaque>, {.traits = Trait::AxesInPlace, .axes = reduce_axes});
  onnx.add("ReduceMax", Since{1}, reduce<Reduction::Max>, {.traits = Trait::AxesInPlace, .axes = reduce_axes});
  onnx.add("ReduceMin", Since{1}, reduce<Reduction::Min>, {.traits = Trait::AxesInPlace, .axes = reduce_axes});
  onnx.add("ReduceProd", Since{1}, reduce<Reduction::Product>, {.traits = Trait::AxesInPlace, .axes = reduce_axes});
  onnx.add("ReduceSum", Since{1}, reduce<Reduction::Sum>, {.traits = Trait::AxesInPlace, .axes = reduce_axes});
  onnx.add("ArgMax", Since{1}, arg_extreme, {.axes = arg_extreme_axes});
  onnx.add("ArgMin", Since{1}, arg_extreme, {.axes = arg_extreme_axes});
  onnx.add("CumSum", Since{11}, [](Op& op) { return cumulative(op, true); }, {.axes = cumulative_axes});
  onnx.add("CumProd", Since{26}, [](Op& op) { return cumulative(op, false); }, {.axes = cumulative_axes});
  onnx.add("LogCumSumExp", Since{29}, [](Op& op) { return along_axis(op, op.integer("axis", 0)); },
           {.axes = mixes_its_axis<0>});
  onnx.add("LpNormalization", Since{1}, lp_normalization, {.traits = Trait::AxesInPlace, .axes = mixes_its_axis<-1>});
  for (const char* name : {"Hardmax", "LogSoftmax", "Softmax"}) {
    onnx.add(name, Since{1}, [](Op& op) { return along_axis(op, op.integer("axis", 1)); },
             {.traits = Trait::AxesInPlace, .axes = flat_softmax_axes});
    onnx.add(name, Since{13}, [](Op& op) { return along_axis(op, op.integer("axis", -1)); },
             {.traits = Trait::AxesInPlace, .axes = mixes_its_axis<-1>});
  }
}

}  // namespace

Tensor matmul(Op& op, const Tensor& a, const Tensor& b, DType dtype, rules::Transposed transposed) {
  if (a.ranked() && b.ranked() && a.rank() == 1 && b.rank() == 1) {
    rules::unchecked_unless(op, eq(a.size(0), b.size(0)), "two vectors have one length");
    return {dtype, Shape()};
  }
  // Unless it can fold the batch into the rows, ONNX Runtime does not broadcast 0 against 1.
  if (a.ranked() && b.ranked() && (b.rank() != 2 || transposed.a)) {
    rules::presume_filled(op, Shape(a.sizes().span().first(std::max(a.rank() - std::min(b.rank(), 2), 0))));
    rules::presume_filled(op, Shape(b.sizes().span().first(std::max(b.rank() - 2, 0))));
  }
  return rules::matmul(op, a, b, dtype, transposed);
}

Tensor gemm(Op& op) {
  const DType dtype = op.common_type(op.input(0), op.input(1));
  const rules::Transposed transposed{op.flag("transA"), op.flag("transB")};
  const Tensor* bias = op.optional_input(2);
  if (op.input(0).ranked() && op.input(0).rank() == 1)
    return op.unchecked({dtype, op.unknown_shape(2)}, "only the runtime takes a vector for A");
  return rules::gemm(op, op.input(0), op.input(1), bias, dtype, transposed);
}

AxisUse matmul_axes(const AxisQuery& q) { return axes::matmul(q, 0, 1); }

AxisUse gemm_axes(const AxisQuery& q) {
  if (q.input < 2) return axes::matmul(q, 0, 1, {q.node.flag("transA"), q.node.flag("transB")});
  const std::optional<int> rank = q.node.rank(0);
  return rank >= q.rank ? AxisUse::broadcast(q.aligned(*rank)) : AxisUse();
}

void add_math_ops(OpTable::Domain onnx) {
  add_elementwise(onnx);
  add_reductions(onnx);
  onnx.add("Gemm", Since{7}, gemm, {.axes = gemm_axes});
  onnx.add("Gemm", Since{29}, batched_gemm, {.axes = gemm_axes});
  onnx.add("MatMul", Since{1},
           [](Op& op) { return matmul(op, op.input(0), op.input(1), op.common_type(op.input(0), op.input(1))); },
           {.axes = matmul_axes});
  onnx.add("Einsum", Since{12}, einsum, {.axes = einsum_axes});
  for (const char* name : {"RandomNormal", "RandomUniform"}) onnx.add(name, Since{1}, random, Trait::Impure);
  for (const char* name : {"Bernoulli", "RandomNormalLike", "RandomUniformLike"})
    onnx.add(name, Since{1}, random_like, {.traits = Trait::Impure, .axes = axes::in_place});
}

}  // namespace sw::onnx
