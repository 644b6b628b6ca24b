#include "ops/rules/arithmetic.h"

#include <cmath>

#include "analysis/normalize.h"
#include "ops/rules/elements.h"

namespace sw::rules {
namespace {

Cond relation(Binary op, Expr a, Expr b) {
  switch (op) {
    case Binary::Equal: return eq(a, b);
    case Binary::NotEqual: return ne(a, b);
    case Binary::Less: return lt(a, b);
    case Binary::LessEqual: return le(a, b);
    case Binary::Greater: return gt(a, b);
    case Binary::GreaterEqual: return ge(a, b);
    case Binary::And: return ne(a, 0) && ne(b, 0);
    case Binary::Or: return ne(a, 0) || ne(b, 0);
    default: return (ne(a, 0) && eq(b, 0)) || (eq(a, 0) && ne(b, 0));
  }
}

bool is_uniform(const ElementRange& range) { return range.low && range.low == range.high; }

/// The value of a comparison, if it is the same for all elements.
std::optional<bool> settled(Context& cx, Binary op, const ElementRange& a, const ElementRange& b) {
  const auto always = [&](const ElementRange& x, const ElementRange& y, int64_t gap) {
    return x.high && y.low && cx.provably(le(*x.high + gap, *y.low));
  };
  const auto either = [](bool yes, bool no) { return yes || no ? std::optional(yes) : std::nullopt; };
  switch (op) {
    case Binary::Less: return either(always(a, b, 1), always(b, a, 0));
    case Binary::LessEqual: return either(always(a, b, 0), always(b, a, 1));
    case Binary::Greater: return either(always(b, a, 1), always(a, b, 0));
    case Binary::GreaterEqual: return either(always(b, a, 0), always(a, b, 1));
    default: return always(a, b, 1) || always(b, a, 1) ? std::optional(op == Binary::NotEqual) : std::nullopt;
  }
}

/// For an operation that rises with `a`, and with `b` rises or falls.
ElementRange monotone(Context& cx, Binary op, const ElementRange& a, const ElementRange& b, bool rises_with_b) {
  const auto end = [&](std::optional<Expr> x, std::optional<Expr> y) {
    return x && y ? std::optional(exactly(cx, op, *x, *y)) : std::nullopt;
  };
  return {end(a.low, rises_with_b ? b.low : b.high), end(a.high, rises_with_b ? b.high : b.low)};
}

ElementRange numerically(Binary op, const Bounds& a, const Bounds& b) {
  Bounds result;
  switch (op) {
    case Binary::Mul: result = a * b; break;
    case Binary::FloorDiv: result = floor_div(a, b); break;
    case Binary::FloorMod: result = floor_mod(a, b); break;
    case Binary::TruncDiv: result = join(floor_div(a, b), -floor_div(-a, b)); break;
    default: {
      const Bounds magnitude = floor_mod(Bounds(), max(b, -b));
      result = a.lower() >= 0 ? magnitude : join(magnitude, -magnitude);
    }
  }
  return result.is_empty() ? ElementRange() : ElementRange{result.low(), result.high()};
}

ElementRange unbounded_range(Context& cx, Binary op, const ElementRange& a, const ElementRange& b, bool independent) {
  const auto at_least = [&](const ElementRange& r, int64_t least) { return r.low && cx.provably(ge(*r.low, least)); };
  const auto attained = [&](ElementRange result) {
    result.attained = a.attained && b.attained && (independent || is_uniform(a) || is_uniform(b));
    return result;
  };
  switch (op) {
    case Binary::Add: return attained(monotone(cx, op, a, b, true));
    case Binary::Sub: return attained(monotone(cx, op, a, b, false));
    case Binary::And: return unbounded_range(cx, Binary::Min, a, b, independent);
    case Binary::Or: return unbounded_range(cx, Binary::Max, a, b, independent);
    case Binary::Min:
    case Binary::Max: {
      ElementRange result = attained(monotone(cx, op, a, b, true));
      if (op == Binary::Min && !result.high) result.high = a.high ? a.high : b.high;
      if (op == Binary::Max && !result.low) result.low = a.low ? a.low : b.low;
      return result;
    }
    case Binary::Mul:
      if (at_least(a, 0) && at_least(b, 0)) return attained(monotone(cx, op, a, b, true));
      if (is_uniform(b) && at_least(b, 0)) return attained(monotone(cx, op, a, b, true));
      if (is_uniform(b) && cx.provably(le(*b.low, 0))) return attained(monotone(cx, op, {a.high, a.low}, b, true));
      if (is_uniform(a) && !is_uniform(b)) return unbounded_range(cx, op, b, a, independent);
      break;
    case Binary::TruncDiv:
    case Binary::FloorDiv:
      if (at_least(b, 1) && (is_uniform(b) || at_least(a, 0))) return attained(monotone(cx, op, a, b, false));
      break;
    case Binary::TruncMod:
    case Binary::FloorMod:
      if (at_least(b, 1) && b.high && (op == Binary::FloorMod || at_least(a, 0))) return {0, *b.high - 1};
      break;
    default: return {};
  }
  return numerically(op, bounds_of(cx, a), bounds_of(cx, b));
}

}  // namespace

Expr exactly(Context& cx, Binary op, Expr a, Expr b) {
  const auto floors = [&] { return cx.provably(ge(a, 0)) && cx.provably(ge(b, 0)); };
  switch (op) {
    case Binary::Add: return a + b;
    case Binary::Sub: return a - b;
    case Binary::Mul: return a * b;
    case Binary::TruncDiv: return floors() ? floor_div(a, b) : trunc_div(a, b);
    case Binary::FloorDiv: return floor_div(a, b);
    case Binary::TruncMod: return floors() ? floor_mod(a, b) : trunc_mod(a, b);
    case Binary::FloorMod: return floor_mod(a, b);
    case Binary::Min: return min(a, b);
    case Binary::Max: return max(a, b);
    default: return indicator(cx.scope().simplify(relation(op, a, b)));
  }
}

std::optional<Expr> apply(Context& cx, Binary op, Expr a, Expr b, DType dtype) {
  if (op == Binary::Opaque) return std::nullopt;
  if (is_division(op) && cx.possibly(eq(b, 0))) {
    // Runtimes differ on an integer division by zero: some fail, some give any number.
    if (op == Binary::TruncMod || has_unnamed_element(cx.scope(), b.symbols()) || cx.provably(eq(b, 0)))
      return std::nullopt;
    cx.require(ne(b, 0), "an integer divisor must not be 0");
  }
  try {
    const Expr result = exactly(cx, op, a, b);
    // A remainder is nearer to 0 than its divisor.
    if (op > Binary::FloorMod || (op >= Binary::TruncMod && b.is_constant())) return result;
    // Products of data, as in a hash, really do overflow.
    const bool may_wrap = op == Binary::Mul && has_unnamed_element(cx.scope(), result.symbols());
    return may_wrap && !cx.bounds(result).is_finite() ? std::nullopt : stored_as(cx, result, dtype);
  } catch (const Overflow&) {
    return std::nullopt;
  }
}

std::optional<Real> apply(Context& cx, Binary op, Real a, Real b, Precision precision) {
  std::optional<Real> result;
  switch (op) {
    case Binary::Add: result = apply(RealOp::Add, a, b, precision); break;
    case Binary::Sub: result = apply(RealOp::Sub, a, b, precision); break;
    case Binary::Mul: result = apply(RealOp::Mul, a, b, precision); break;
    case Binary::Min: result = apply(RealOp::Min, a, b, precision); break;
    case Binary::Max: result = apply(RealOp::Max, a, b, precision); break;
    case Binary::TruncDiv:
      if (const RealBounds divisor = cx.scope().bounds(b); divisor.low > 0 || divisor.high < 0)
        result = apply(RealOp::Div, a, b, precision);
      break;
    case Binary::FloorDiv:
      if (const std::optional<Real> quotient = apply(cx, Binary::TruncDiv, a, b, precision))
        if (const std::optional<Expr> whole = cx.scope().floor(*quotient)) result = to_real(*whole, precision);
      break;
    default: break;
  }
  return result && std::isfinite(result->constant().value_or(0)) ? result : std::nullopt;
}

std::optional<Expr> compare(Context& cx, Binary op, Real a, Real b) {
  const RealBounds x = cx.scope().bounds(a);
  const RealBounds y = cx.scope().bounds(b);
  if (x.high < y.low || y.high < x.low || (a.constant() && b.constant()))
    return indicator(relation(op, x.high < y.low ? -1 : y.high < x.low ? 1 : 0, 0));
  const std::optional<Expr> p = cx.scope().integer(a);
  const std::optional<Expr> q = cx.scope().integer(b);
  return p && q ? std::optional(indicator(relation(op, *p, *q))) : std::nullopt;
}

ElementRange apply(Context& cx, Binary op, const ElementRange& a, const ElementRange& b, bool independent,
                   DType dtype) {
  try {
    if (is_uniform(a) && is_uniform(b) && !(is_division(op) && cx.possibly(eq(*b.low, 0)))) {
      const std::optional<Expr> value = apply(cx, op, *a.low, *b.low, dtype);
      return {value, value, value.has_value()};
    }
    if (is_comparison(op)) {
      const std::optional<bool> value = settled(cx, op, a, b);
      return value ? ElementRange{*value ? 1 : 0, *value ? 1 : 0, true} : ElementRange();
    }
    if (is_division(op) && bounds_of(cx, b).contains(0)) return {};
    const ElementRange result = unbounded_range(cx, op, a, b, independent);
    return op > Binary::FloorMod ? result : stored_as(cx, result, dtype);
  } catch (const Overflow&) {
    return {};
  }
}

std::optional<Expr> truncated(Context& cx, Real r) {
  const RealBounds bounds = cx.scope().bounds(r);
  if (bounds.low >= 0) return cx.scope().floor(r);
  const std::optional<Expr> up = cx.scope().ceil(r);
  if (bounds.high <= 0 || !up) return up;
  const std::optional<Expr> down = cx.scope().floor(r);
  return down ? std::optional(cx.simplify(select(ge(*down, 0), *down, *up))) : std::nullopt;
}

}  // namespace sw::rules
