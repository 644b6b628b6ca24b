#include "ops/rules/float_ranges.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "ops/rules/elements.h"

namespace sw::rules {
namespace {

/// Far more than any library's logarithm or exponential errs by, relatively or near 0.
constexpr double kLibraryError = 1e-5;

/// For an operation whose extremes lie at the corners.
template <class Operation>
FloatRange at_corners(const FloatRange& a, const FloatRange& b, const Operation& operation) {
  const auto corners = {operation(a.low, b.low), operation(a.low, b.high), operation(a.high, b.low),
                        operation(a.high, b.high)};
  if (std::ranges::any_of(corners, [](double x) { return std::isnan(x); })) return {};
  // An infinity can also meet a 0 that lies between the corners.
  const bool is_finite = std::isfinite(a.high - a.low) && std::isfinite(b.high - b.low);
  return {std::min(corners), std::max(corners), a.may_be_nan || b.may_be_nan || !is_finite};
}

FloatRange negated(const FloatRange& a) { return {-a.high, -a.low, a.may_be_nan}; }

/// With a NaN, a runtime may give the other operand.
FloatRange greater_of(const FloatRange& a, const FloatRange& b) {
  double low = std::max(a.low, b.low);
  if (a.may_be_nan) low = std::min(low, b.low);
  if (b.may_be_nan) low = std::min(low, a.low);
  return {low, std::max(a.high, b.high), a.may_be_nan || b.may_be_nan};
}

FloatRange with_error(const FloatRange& a) {
  const auto error = [](double x) { return std::isfinite(x) ? kLibraryError * (1 + std::abs(x)) : 0; };
  return {a.low - error(a.low), a.high + error(a.high), a.may_be_nan};
}

FloatRange unrounded(Binary op, const FloatRange& a, const FloatRange& b) {
  switch (op) {
    case Binary::Add: return at_corners(a, b, std::plus());
    case Binary::Sub: return at_corners(a, b, std::minus());
    case Binary::Mul: return at_corners(a, b, std::multiplies());
    case Binary::TruncDiv: return b.low > 0 || b.high < 0 ? at_corners(a, b, std::divides()) : FloatRange();
    case Binary::Max: return greater_of(a, b);
    case Binary::Min: return negated(greater_of(negated(a), negated(b)));
    default: return {};
  }
}

FloatRange unrounded(Unary op, const FloatRange& a) {
  const auto rising = [&](double (*f)(double)) { return FloatRange{f(a.low), f(a.high), a.may_be_nan}; };
  const auto from_zero = [&](double (*f)(double)) {
    return FloatRange{f(std::max(a.low, 0.0)), f(std::max(a.high, 0.0)), a.may_be_nan || a.low < 0};
  };
  switch (op) {
    case Unary::Neg: return negated(a);
    case Unary::Abs: return {std::max({a.low, -a.high, 0.0}), std::max(-a.low, a.high), a.may_be_nan};
    case Unary::Relu: return greater_of(a, {0, 0, false});
    case Unary::Floor: return rising([](double x) { return std::floor(x); });
    case Unary::Ceil: return rising([](double x) { return std::ceil(x); });
    case Unary::Round: return rising([](double x) { return std::nearbyint(x); });
    case Unary::Sqrt: return from_zero([](double x) { return std::sqrt(x); });
    case Unary::Log: return with_error(from_zero([](double x) { return std::log(x); }));
    case Unary::Exp: return with_error(rising([](double x) { return std::exp(x); }));
    case Unary::Sigmoid: return with_error({0, 1, a.may_be_nan});
    case Unary::Tanh: return with_error({-1, 1, a.may_be_nan});
    default: return {};
  }
}

}  // namespace

FloatRange binary_range(Context& cx, Binary op, const Tensor& a, const Tensor& b) {
  const bool one_is_enough = op == Binary::Min || op == Binary::Max;
  if (one_is_enough ? !may_have_float_range(a) && !may_have_float_range(b)
                    : !may_have_float_range(a) || !may_have_float_range(b))
    return {};
  return rounded_outward(unrounded(op, float_range(cx.scope(), a), float_range(cx.scope(), b)), a.dtype);
}

FloatRange unary_range(Context& cx, Unary op, const Tensor& x) {
  return rounded_outward(unrounded(op, float_range(cx.scope(), x)), x.dtype);
}

FloatRange sum_range(Context& cx, const Tensor& x, Expr count) {
  constexpr int64_t kMaxTerms = 1 << 20;
  if (!may_have_float_range(x) || (x.dtype != DType::Float32 && x.dtype != DType::Float64)) return {};
  const Bounds terms = meet(cx.bounds(count), Bounds::at_least(0));
  if (terms.is_empty() || terms.upper() > kMaxTerms) return {};
  // In any order, each addition errs by at most 2^-24 of the sum of the magnitudes.
  const auto most = static_cast<double>(terms.upper());
  const double error = most * 0x1p-23;
  const FloatRange each = float_range(cx.scope(), x);
  const FloatRange widened{each.low - error * std::abs(each.low), each.high + error * std::abs(each.high),
                           each.may_be_nan};
  const FloatRange times{static_cast<double>(terms.lower()), most, false};
  return rounded_outward(unrounded(Binary::Mul, widened, times), x.dtype);
}

FloatRange range_as_floats(Context& cx, const Tensor& x, DType to) {
  if (is_float(x.dtype)) return rounded_outward(float_range(cx.scope(), x), to);
  if (!is_integer_or_bool(x.dtype)) return {};
  const ElementRange range = cx.range(x);
  const Bounds bounds = meet(bounds_of(cx, range), Bounds::between(lowest(x.dtype), highest(x.dtype)));
  if ((!range.low && !range.high) || bounds.is_empty()) return {};
  return rounded_outward({static_cast<double>(bounds.lower()), static_cast<double>(bounds.upper()), false}, to);
}

ElementRange range_as_integers(Context& cx, const Tensor& x, DType to) {
  const FloatRange range = float_range(cx.scope(), x);
  // A NaN, or a float beyond the type's range, gives any number.
  const bool fits = range.low > std::max(static_cast<double>(lowest(to)) - 1, -0x1p62) &&
                    range.high < std::min(static_cast<double>(highest(to)) + 1, 0x1p62);
  if (!fits || (range.may_be_nan && !x.from_data)) return {};
  if (range.may_be_nan) cx.note_assumption("floats that are cast to integers are not NaN");
  const auto low = static_cast<int64_t>(range.low);
  const auto high = static_cast<int64_t>(range.high);
  return {low, high, low == high};
}

}  // namespace sw::rules
