#include "ops/onnx/kernels.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "graph/attributes.h"
#include "graph/axes.h"
#include "kernels/elementwise.h"
#include "kernels/movement.h"
#include "kernels/reduction.h"

namespace sw {
namespace {

using kernels::Accumulation;

/// A list that newer versions take as an input, and older ones as an attribute.
std::optional<Ints> list(const Evaluation& e, size_t input, std::string_view attribute) {
  if (!e.has_input(input)) return integers_attribute(e.node(), attribute);
  return Ints(std::span<const int64_t>(e.elements<int64_t>(input)));
}

int64_t scalar(const Evaluation& e, size_t input) {
  decline_unless(e.input(input).count() == 1);
  return e.elements<int64_t>(input)[0];
}

const Constant* optional_input(const Evaluation& e, size_t index) {
  return e.has_input(index) ? &e.input(index) : nullptr;
}

Constant real_attribute(const Evaluation& e, std::string_view name, float fallback) {
  const double value = attribute_or(e.node(), name, fallback);
  decline_unless(is_float(e.input(0).dtype) && bit_width(e.input(0).dtype) >= 16);
  return rounded_constant(e.input(0).dtype, {}, std::span(&value, 1));
}

template <kernels::RealUnary kFunction>
void real_function(Evaluation& e) {
  kernels::unary(e, kFunction);
}

template <class Relation>
void compare(Evaluation& e) {
  kernels::binary(
      e, [](double a, double b) -> double { return Relation()(a, b); },
      [](int64_t a, int64_t b) -> int64_t { return Relation()(a, b); });
}

template <class Operation>
void combine_bits(Evaluation& e) {
  kernels::binary(e, nullptr, [](int64_t a, int64_t b) { return Operation()(a, b); });
}

int64_t negate(int64_t x) { return kernels::wrapping_multiply(x, -1); }

void clip(Evaluation& e) {
  if (e.version() >= 11) return kernels::clip(e, optional_input(e, 1), optional_input(e, 2));
  const Constant low = real_attribute(e, "min", std::numeric_limits<float>::lowest());
  const Constant high = real_attribute(e, "max", std::numeric_limits<float>::max());
  kernels::clip(e, &low, &high);
}

void constant_of_shape(Evaluation& e) {
  const Constant* value = attribute_or<const Constant*>(e.node(), "value", nullptr);
  if (!value) return e.set_bytes(std::string(static_cast<size_t>(e.output().byte_count()), '\0'));
  Constant element = *value;
  element.shape.clear();
  kernels::expand(e, element);
}

void transpose(Evaluation& e) {
  const Ints axes = first_axes(e.input(0).shape.size());
  kernels::transpose(e, integers_attribute(e.node(), "perm").value_or(Ints(axes.rbegin(), axes.rend())));
}

void slice(Evaluation& e) {
  const Ints& shape = e.input(0).shape;
  const Ints given = list(e, 1, "starts").value_or(Ints());
  const Ints axes = list(e, 3, "axes").value_or(first_axes(given.size()));
  const Ints given_steps = list(e, 4, "steps").value_or(Ints(given.size(), 1));
  decline_unless(axes.size() == given.size() && given_steps.size() == given.size());
  Ints starts(shape.size(), 0);
  Ints steps(shape.size(), 1);
  for (size_t i = 0; i < axes.size(); ++i) {
    const size_t axis = e.axis(axes[i]);
    starts[axis] = std::max<int64_t>(0, std::min(given[i] < 0 ? given[i] + shape[axis] : given[i], shape[axis] - 1));
    steps[axis] = given_steps[i];
  }
  kernels::slice(e, starts, steps);
}

void pad(Evaluation& e) {
  decline_unless(attribute_or<std::string_view>(e.node(), "mode", "constant") == "constant");
  const size_t rank = e.input(0).shape.size();
  const Ints pads = list(e, 1, "pads").value_or(Ints());
  const Ints axes = list(e, 3, "axes").value_or(first_axes(rank));
  decline_unless(pads.size() == 2 * axes.size());
  Ints before(rank, 0);
  for (size_t i = 0; i < axes.size(); ++i) before[e.axis(axes[i])] = pads[i];
  if (e.version() >= 11) return kernels::pad(e, before, optional_input(e, 2));
  const Constant value = real_attribute(e, "value", 0);
  kernels::pad(e, before, &value);
}

template <Accumulation kReduction>
void reduce(Evaluation& e) {
  Ints axes = list(e, 1, "axes").value_or(Ints());
  if (axes.empty() && e.integer("noop_with_empty_axes", 0) == 0) axes = first_axes(e.input(0).shape.size());
  kernels::reduce(e, kReduction, axes);
}

void add_arithmetic(OpTable::Domain& onnx) {
  onnx.set_kernel("Add", kernels::add);
  onnx.set_kernel("Sum", kernels::add);
  onnx.set_kernel("Sub", kernels::subtract);
  onnx.set_kernel("Mul", kernels::multiply);
  onnx.set_kernel("Div", kernels::divide);
  onnx.set_kernel("Pow", kernels::power);
  onnx.set_kernel("Min", kernels::minimum);
  onnx.set_kernel("Max", kernels::maximum);
  onnx.set_kernel("Mod", [](Evaluation& e) {
    kernels::remainder(e, e.integer("fmod", 0) != 0 ? kernels::Sign::OfDividend : kernels::Sign::OfDivisor);
  });
  onnx.set_kernel("Neg", [](Evaluation& e) { kernels::unary(e, [](double x) { return -x; }, negate); });
  onnx.set_kernel("Abs",
                  [](Evaluation& e) { kernels::unary(e, std::fabs, [](int64_t x) { return x < 0 ? negate(x) : x; }); });
  onnx.set_kernel("Sign", [](Evaluation& e) {
    kernels::unary(
        e, [](double x) { return x == 0                     ? 0
                                 : kernels::least(x, 0) < 0 ? -1.0
                                                            : 1.0; },
        [](int64_t x) { return std::clamp<int64_t>(x, -1, 1); });
  });
  onnx.set_kernel("Relu", [](Evaluation& e) {
    kernels::unary(
        e, [](double x) { return kernels::greatest(x, 0); }, [](int64_t x) { return std::max<int64_t>(x, 0); });
  });
  onnx.set_kernel("Reciprocal", [](Evaluation& e) { kernels::unary(e, [](double x) { return 1 / x; }); });
  onnx.set_kernel("Sigmoid", [](Evaluation& e) { kernels::unary(e, [](double x) { return 1 / (1 + std::exp(-x)); }); });
  onnx.set_kernel("Ceil", real_function<std::ceil>);
  onnx.set_kernel("Cos", real_function<std::cos>);
  onnx.set_kernel("Erf", real_function<std::erf>);
  onnx.set_kernel("Exp", real_function<std::exp>);
  onnx.set_kernel("Floor", real_function<std::floor>);
  onnx.set_kernel("Log", real_function<std::log>);
  onnx.set_kernel("Round", real_function<std::nearbyint>);
  onnx.set_kernel("Sin", real_function<std::sin>);
  onnx.set_kernel("Sqrt", real_function<std::sqrt>);
  onnx.set_kernel("Tanh", real_function<std::tanh>);
  onnx.set_kernel("Clip", clip);
  onnx.set_kernel("Cast", kernels::cast);
  onnx.set_kernel("CastLike", kernels::cast);
  onnx.set_kernel("Range", kernels::range);
}

void add_logic(OpTable::Domain& onnx) {
  onnx.set_kernel("Equal", compare<std::equal_to<>>);
  onnx.set_kernel("Less", compare<std::less<>>);
  onnx.set_kernel("LessOrEqual", compare<std::less_equal<>>);
  onnx.set_kernel("Greater", compare<std::greater<>>);
  onnx.set_kernel("GreaterOrEqual", compare<std::greater_equal<>>);
  for (const char* op : {"And", "BitwiseAnd"}) onnx.set_kernel(op, combine_bits<std::bit_and<>>);
  for (const char* op : {"Or", "BitwiseOr"}) onnx.set_kernel(op, combine_bits<std::bit_or<>>);
  for (const char* op : {"Xor", "BitwiseXor"}) onnx.set_kernel(op, combine_bits<std::bit_xor<>>);
  onnx.set_kernel("Not", [](Evaluation& e) { kernels::unary(e, nullptr, [](int64_t x) { return 1 - x; }); });
  onnx.set_kernel("IsNaN",
                  [](Evaluation& e) { kernels::unary(e, [](double x) { return std::isnan(x) ? 1.0 : 0.0; }); });
  onnx.set_kernel("Where", kernels::where);
}

void add_movement(OpTable::Domain& onnx) {
  for (const char* op : {"Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"}) onnx.set_kernel(op, kernels::view);
  onnx.set_kernel("ConstantOfShape", constant_of_shape);
  onnx.set_kernel("Transpose", transpose);
  onnx.set_kernel("Slice", slice);
  onnx.set_kernel("Pad", pad);
  onnx.set_kernel("NonZero", kernels::nonzero);
  onnx.set_kernel("Tile", kernels::tile);
  onnx.set_kernel("Expand", [](Evaluation& e) { kernels::expand(e, e.input(0)); });
  onnx.set_kernel("Concat", [](Evaluation& e) { kernels::concat(e, e.axis(e.integer("axis", 0)), e.input_count()); });
  onnx.set_kernel("Split", [](Evaluation& e) { kernels::split(e, e.axis(e.integer("axis", 0))); });
  onnx.set_kernel("Trilu", [](Evaluation& e) {
    kernels::triangle(e, e.integer("upper", 1) != 0, e.has_input(1) ? scalar(e, 1) : 0);
  });
  onnx.set_kernel("Gather", [](Evaluation& e) { kernels::gather(e, e.axis(e.integer("axis", 0))); });
  onnx.set_kernel("GatherElements", [](Evaluation& e) { kernels::gather_elements(e, e.axis(e.integer("axis", 0))); });
  onnx.set_kernel("GatherND", [](Evaluation& e) { kernels::gather_nd(e, e.axis(e.integer("batch_dims", 0))); });
  onnx.set_kernel("ScatterND", [](Evaluation& e) {
    decline_unless(attribute_or<std::string_view>(e.node(), "reduction", "none") == "none");
    kernels::scatter_nd(e);
  });
}

void add_reductions(OpTable::Domain& onnx) {
  onnx.set_kernel("ReduceSum", reduce<Accumulation::Sum>);
  onnx.set_kernel("ReduceProd", reduce<Accumulation::Product>);
  onnx.set_kernel("ReduceMean", reduce<Accumulation::Mean>);
  onnx.set_kernel("ReduceMin", reduce<Accumulation::Min>);
  onnx.set_kernel("ReduceMax", reduce<Accumulation::Max>);
  onnx.set_kernel("CumSum", [](Evaluation& e) {
    kernels::cumulative_sum(e, e.axis(scalar(e, 1)), e.integer("exclusive", 0) != 0, e.integer("reverse", 0) != 0);
  });
  onnx.set_kernel("MatMul", kernels::matmul);
}

}  // namespace

void add_onnx_kernels(OpTable& table) {
  OpTable::Domain onnx = table.domain("");
  add_arithmetic(onnx);
  add_logic(onnx);
  add_movement(onnx);
  add_reductions(onnx);
}

}  // namespace sw
