#include "ops/rules/elementwise.h"

#include <algorithm>
#include <cmath>

#include "analysis/inputs/namesakes.h"
#include "analysis/normalize.h"
#include "ops/rules/arithmetic.h"
#include "ops/rules/elements.h"
#include "ops/rules/float_ranges.h"
#include "ops/rules/formulas.h"
#include "ops/rules/padded_parts.h"

namespace sw::rules {
namespace {

/// Fills `out` with `f` of each pair of broadcast elements, or leaves it empty if one has no result.
template <class In, class Out, class F>
void map_pairs(const Ints& shape, const Tensor& a, const std::vector<In>& xs, const Tensor& b,
               const std::vector<In>& ys, std::vector<Out>& out, const F& f) {
  if (xs.empty() || ys.empty()) return;
  const Ints a_shape = *a.static_shape();
  const Ints b_shape = *b.static_shape();
  bool whole = true;
  for_each_index(shape, [&](Index index) {
    const std::optional<Out> value =
        whole ? f(xs[flat_index(a_shape, index)], ys[flat_index(b_shape, index)]) : std::nullopt;
    whole = value.has_value();
    if (whole) out.push_back(*value);
  });
  if (!whole) out.clear();
}

/// `f` of each element, or nothing if one has no result.
template <class Out, class In, class F>
std::vector<Out> map_each(const std::vector<In>& xs, const F& f) {
  std::vector<Out> out;
  for (const In& x : xs) {
    const std::optional<Out> value = f(x);
    if (!value) return {};
    out.push_back(*value);
  }
  return out;
}

std::vector<Real> reals_of(const Tensor& x) { return x.real_values().value_or(std::vector<Real>()); }

/// Whether the two vary along different axes only.
bool are_independent(const Tensor& a, const Tensor& b) {
  for (int back = 1; back <= std::min(a.rank(), b.rank()); ++back)
    if (a.size(-back) != 1 && b.size(-back) != 1) return false;
  return true;
}

/// Owns up to an integer divisor that no requirement keeps from being 0.
void check_divisor(Context& cx, const Tensor& divisor) {
  const auto is_safe = [&](Expr value) { return cx.provably(ne(value, 0)); };
  if (divisor.has_values() && std::ranges::all_of(divisor.values, is_safe)) return;
  if (!bounds_of(cx, cx.range(divisor)).contains(0)) return;
  if (divisor.from_data || divisor.constant) return cx.data_condition("no integer divisor is 0");
  cx.unchecked("an integer divisor may be 0");
}

Tensor scalar_like(const Tensor& x, int64_t value) {
  if (!is_float(x.dtype)) return Tensor::scalar(x.dtype, value);
  Tensor scalar(x.dtype, {});
  scalar.reals = {Real(static_cast<double>(value))};
  return scalar;
}

std::optional<Real> rounded(Context& cx, Unary op, Real r, Precision precision) {
  if (const std::optional<double> value = r.constant()) {
    if (op == Unary::Sqrt) {
      const Real root(std::sqrt(*value));
      return *value < 0 ? std::nullopt : std::optional(precision == Precision::Single ? narrow(root) : root);
    }
    return Real(op == Unary::Floor  ? std::floor(*value)
                : op == Unary::Ceil ? std::ceil(*value)
                                    : std::nearbyint(*value));
  }
  std::optional<Expr> whole;
  if (op == Unary::Floor) whole = cx.scope().floor(r);
  if (op == Unary::Ceil) whole = cx.scope().ceil(r);
  if (op == Unary::Round) whole = cx.scope().integer(r);
  return whole ? std::optional(to_real(*whole, precision)) : std::nullopt;
}

/// The power of two numbers, where it is exact in float32, so that no library can round it otherwise.
std::optional<Real> exact_power(std::optional<double> base, std::optional<double> exponent) {
  constexpr double kLargestExact = 1 << 24;
  const auto is_whole = [](double x) { return std::abs(x) <= kLargestExact && x == std::floor(x); };
  if (!base || !exponent || !is_whole(*base) || !(*exponent == 0.5 || (*exponent >= 0 && is_whole(*exponent))))
    return std::nullopt;
  const double result = std::pow(*base, *exponent);
  return is_whole(result) ? std::optional(Real(result)) : std::nullopt;
}

void cast_integers(Context& cx, const Tensor& x, Tensor& result) {
  const DType to = result.dtype;
  if (to == DType::Float32 || to == DType::Float64) {
    for (const Expr value : x.values) result.reals.push_back(to_real(cx.simplify(value), precision_of(to)));
    result.formula = x.formula;
  } else if (to == DType::Bool) {
    const auto is_set = [&](const ElementRange& part) {
      return apply(cx, Binary::NotEqual, part, {0, 0, true}, true, to);
    };
    for (const Expr value : x.values) result.values.push_back(indicator(ne(value, 0)));
    if (x.values.empty()) result.range = is_set(cx.range(x));
    if (x.formula) result.formula = indicator(ne(*x.formula, 0));
    result.parts = map_parts(x, is_set);
  } else if (is_integer(to) && bit_width(to) >= 8) {
    const bool widens = lowest(to) <= lowest(x.dtype) && highest(x.dtype) <= highest(to);
    result.values = widens ? x.values : map_each<Expr>(x.values, [&](Expr value) { return stored_as(cx, value, to); });
    const auto stored = [&](const ElementRange& part) { return widens ? part : stored_as(cx, part, to); };
    if (result.values.empty()) result.range = stored(cx.range(x));
    if (widens || (result.range.low && result.range.high)) result.formula = x.formula;
    result.parts = map_parts(x, stored);
  }
}

void cast_reals(Context& cx, const std::vector<Real>& reals, Tensor& result) {
  const DType to = result.dtype;
  if (to == DType::Float32 || to == DType::Float64) {
    result.reals = map_each<Real>(reals, [&](Real r) {
      r = to == DType::Float32 ? narrow(r) : r;
      return std::isfinite(r.constant().value_or(0)) ? std::optional(r) : std::nullopt;
    });
  } else if (to == DType::Bool) {
    result.values = map_each<Expr>(reals, [&](Real r) { return compare(cx, Binary::NotEqual, r, Real(0.0)); });
  } else if (is_integer(to) && bit_width(to) >= 8) {
    // A float beyond the type's range gives any number, and does not wrap.
    result.values = map_each<Expr>(reals, [&](Real r) {
      const std::optional<Expr> whole = truncated(cx, r);
      return whole && stored_as(cx, *whole, to) == whole ? whole : std::nullopt;
    });
  }
}

}  // namespace

Shape broadcast_shapes(Context& cx, const Shape& a, const Shape& b) {
  Shape result = a.size() >= b.size() ? a : b;
  for (size_t back = 1; back <= std::min(a.size(), b.size()); ++back) {
    const Expr x = a[a.size() - back];
    const Expr y = b[b.size() - back];
    const size_t axis = result.size() - back;
    tie_namesakes(cx, x, y);
    if (x == y || x == 1 || y == 1) {
      result[axis] = x == 1 ? y : x;
    } else if (cx.provably_equal(x, y)) {
      result[axis] = cx.require_equal(x, y, "inputs must agree on axis {}", axis);
    } else {
      cx.require_of(x, y, broadcastable(x, y), "inputs must broadcast on axis {}", axis);
      result[axis] = compact_size(cx, cx.simplify(broadcast(x, y)));
    }
  }
  return result;
}

std::optional<Shape> broadcast_shapes(Context& cx, std::span<const Tensor* const> inputs) {
  std::optional<Shape> result = Shape();
  for (const Tensor* input : inputs) {
    if (!input->ranked()) return cx.unranked(DType::Unknown).shape;
    result = broadcast_shapes(cx, *result, input->sizes());
  }
  return result;
}

void require_broadcasts_to(Context& cx, const Tensor* tensor, const Shape& shape, std::string_view what) {
  if (!tensor) return;
  if (!tensor->ranked()) return cx.unchecked("an input's rank is unknown");
  cx.expect(tensor->rank() <= std::ssize(shape), "{} must have rank {} at most, not {}", what, shape.size(),
            tensor->rank());
  for (int back = 1; back <= tensor->rank(); ++back) {
    const Expr own = tensor->size(-back);
    const Expr target = shape[shape.size() - back];
    tie_namesakes(cx, own, target);
    if (own != target && own != 1)
      cx.require_of(own, target, eq(own, target) || eq(own, 1), "{} must broadcast on axis {}", what,
                    shape.size() - back);
  }
}

Tensor binary(Context& cx, Binary op, const Tensor& a, const Tensor& b) {
  const DType dtype = cx.common_type(a, b);
  Tensor result = Tensor::unranked(is_comparison(op) ? DType::Bool : dtype);
  if (!a.ranked() || !b.ranked()) return cx.unranked(result.dtype);
  result.shape = broadcast_shapes(cx, a.sizes(), b.sizes());
  if (op == Binary::Opaque) return result;

  const std::optional<Ints> small = tracked_shape(result.shape);
  if (is_integer_or_bool(dtype)) {
    if (small)
      map_pairs(*small, a, a.values, b, b.values, result.values,
                [&](Expr x, Expr y) { return apply(cx, op, x, y, dtype); });
    if (result.values.empty()) result.range = apply(cx, op, cx.range(a), cx.range(b), are_independent(a, b), dtype);
    if (a.formula || b.formula) result.formula = binary_formula(cx, op, a, b, result);
    if (a.parts || b.parts) result.parts = binary_parts(cx, op, a, b, *result.shape);
    if (is_division(op)) check_divisor(cx, b);
  } else if (small && is_comparison(op)) {
    map_pairs(*small, a, reals_of(a), b, reals_of(b), result.values,
              [&](Real x, Real y) { return compare(cx, op, x, y); });
  } else if (small) {
    map_pairs(*small, a, reals_of(a), b, reals_of(b), result.reals,
              [&](Real x, Real y) { return apply(cx, op, x, y, precision_of(dtype)); });
  }
  if (is_float(result.dtype) && result.reals.empty()) result.float_range = binary_range(cx, op, a, b);
  return result;
}

Tensor variadic(Context& cx, Binary op, std::span<const Tensor* const> inputs) {
  cx.expect(!inputs.empty(), "there must be at least one input");
  Tensor result = inputs[0]->reshaped(inputs[0]->shape);
  for (const Tensor* input : inputs.subspan(1)) result = binary(cx, op, result, *input);
  return result;
}

Tensor power(Context& cx, const Tensor& base, const Tensor& exponent) {
  Tensor result(base.dtype, broadcast_shapes(cx, TensorRefs{&base, &exponent}), {});
  if (!result.ranked() || exponent.static_count() != 1) return result;
  const std::vector<Real> reals = reals_of(exponent);
  const auto is = [&](int64_t n) { return exponent.values == std::vector<Expr>{n} || reals == std::vector{Real(n)}; };
  // Runtimes multiply for a square; other powers go through a library whose rounding we cannot know.
  if (is(2) && base.dtype != DType::Int32) return binary(cx, Binary::Mul, base, base).reshaped(result.shape);
  if (is(1) && is_float(base.dtype)) return base.reshaped(result.shape);
  if (const std::vector<Real> by = reals_of(cast(cx, exponent, DType::Float64)); !by.empty()) {
    result.reals = map_each<Real>(reals_of(base), [&](Real r) { return exact_power(r.constant(), by[0].constant()); });
  }
  return result;
}

namespace {

Tensor unary_elements(Context& cx, Unary op, const Tensor& x) {
  if (!x.ranked() || op > Unary::Reciprocal || (!is_integer_or_bool(x.dtype) && !x.real_values())) return x.like();
  const Tensor zero = scalar_like(x, 0);
  switch (op) {
    case Unary::Neg: return binary(cx, Binary::Sub, zero, x);
    case Unary::Not: return binary(cx, Binary::Equal, x, zero);
    case Unary::Relu: return binary(cx, Binary::Max, x, zero);
    case Unary::Square: return binary(cx, Binary::Mul, x, x);
    case Unary::Reciprocal: return is_float(x.dtype) ? binary(cx, Binary::TruncDiv, scalar_like(x, 1), x) : x.like();
    case Unary::Abs: {
      if (is_integer(x.dtype) && !is_signed(x.dtype)) return x.reshaped(x.shape);
      Tensor result = binary(cx, Binary::Max, x, unary(cx, Unary::Neg, x));
      result.range = result.range.high ? ElementRange{0, result.range.high} : ElementRange();
      return result;
    }
    case Unary::Sign:
      if (is_float(x.dtype)) return x.like();
      return binary(cx, Binary::Min, is_signed(x.dtype) ? binary(cx, Binary::Max, x, scalar_like(x, -1)) : x,
                    scalar_like(x, 1));
    default: break;
  }
  if (!is_float(x.dtype)) return op == Unary::Sqrt ? x.like() : x.reshaped(x.shape);
  Tensor result = x.like();
  result.reals = map_each<Real>(reals_of(x), [&](Real r) { return rounded(cx, op, r, precision_of(x.dtype)); });
  return result;
}

}  // namespace

Tensor unary(Context& cx, Unary op, const Tensor& x) {
  Tensor result = unary_elements(cx, op, x);
  if (is_float(x.dtype) && result.reals.empty()) result.float_range = unary_range(cx, op, x);
  return result;
}

Tensor cast(Context& cx, const Tensor& x, DType to) {
  if (to == x.dtype) return x.reshaped(x.shape);
  Tensor result = x.like(to);
  if (is_integer_or_bool(x.dtype)) {
    cast_integers(cx, x, result);
  } else if (const std::optional<std::vector<Real>> reals = x.real_values()) {
    cast_reals(cx, *reals, result);
  }
  if (is_float(to) && result.reals.empty()) result.float_range = range_as_floats(cx, x, to);
  if (is_float(x.dtype) && is_integer(to) && bit_width(to) >= 8 && result.values.empty())
    result.range = range_as_integers(cx, x, to);
  return result;
}

Tensor where(Context& cx, const Tensor& condition, const Tensor& a, const Tensor& b) {
  const DType dtype = cx.common_type(a, b);
  const std::optional<Shape> shape = broadcast_shapes(cx, TensorRefs{&condition, &a, &b});
  if (!shape) return Tensor::unranked(dtype);
  const auto spread = [&](const Tensor& x) { return spread_to(cx, x, *shape); };

  if (const ElementRange choice = cx.range(condition);
      choice.low && choice.low == choice.high && choice.low->is_constant()) {
    Tensor result = spread(choice.low == 0 ? b : a);
    result.dtype = dtype;
    return result;
  }
  Tensor result(dtype, *shape);
  if (is_float(dtype) && may_have_float_range(a) && may_have_float_range(b))
    result.float_range = join(float_range(cx.scope(), a), float_range(cx.scope(), b));
  if (!tracked_shape(shape) && !is_integer_or_bool(dtype)) return result;
  const Tensor mask = spread(condition);
  const Tensor x = spread(a);
  const Tensor y = spread(b);
  if (!mask.values.empty() && !x.values.empty() && !y.values.empty()) {
    for (size_t i = 0; i < mask.values.size(); ++i)
      result.values.push_back(select(ne(mask.values[i], 0), x.values[i], y.values[i]));
  } else if (mask.constant_values() && !x.reals.empty() && !y.reals.empty()) {
    for (size_t i = 0; i < mask.values.size(); ++i)
      result.reals.push_back(mask.values[i] == 0 ? y.reals[i] : x.reals[i]);
  } else if (is_integer_or_bool(dtype)) {
    result.range = hull(cx, cx.range(a), cx.range(b));
  }
  return result;
}

Tensor clip(Context& cx, const Tensor& x, const Tensor* low, const Tensor* high) {
  Tensor result = x.reshaped(x.shape);
  for (const auto& [limit, op] : {std::pair(low, Binary::Max), std::pair(high, Binary::Min)}) {
    if (!limit) continue;
    if (limit->ranked()) cx.require(eq(limit->count(), 1), "a limit must have one element");
    result = binary(cx, op, result, limit->reshaped(Shape()));
  }
  return result;
}

}  // namespace sw::rules
