// From float arithmetic back to integers, where the rounding provably does not show.
#include <algorithm>
#include <cmath>

#include "symbolic/solver.h"

namespace sw {

/// A float that is `numerator/denominator` after `roundings` inexact operations. If there were any,
/// it is still exact where the fraction is an integer, and elsewhere too near it to pass one.
struct Solver::Fraction {
  Expr numerator;
  Expr denominator = 1;  ///< Positive. A power of two, if there were no roundings.
  int roundings = 0;
};

namespace {

constexpr int kMaxRoundings = 3;

/// Integers up to this magnitude are exact.
int64_t exact_limit(Precision precision) { return int64_t{1} << (precision == Precision::Single ? 24 : 53); }

bool is_power_of_two(Expr e) { return e.is_constant() && e.offset() > 0 && (e.offset() & (e.offset() - 1)) == 0; }

}  // namespace

/// Whether `|e| <= limit`. An unbounded size is taken to fit, unless a large multiplier makes that unlikely.
bool Solver::fits(Expr e, int64_t limit) {
  const Bounds bounds = range(e, Effort::Tight);
  if (bounds.within(Bounds::between(-limit, limit))) return true;
  constexpr int64_t kLeastRoom = 1 << 18;
  const auto is_modest = [&](const Term& term) { return checked_abs(term.coefficient) <= limit / kLeastRoom; };
  const auto is_size = [&](SymbolId symbol) { return !pool.symbol(symbol).is_element; };
  const bool assumed = !bounds.is_finite() && checked_abs(e.offset()) <= limit / 2 &&
                       std::ranges::all_of(terms_of(e), is_modest) && std::ranges::all_of(e.symbols(), is_size);
  float_fits += assumed ? 1 : 0;
  return assumed;
}

std::optional<Solver::Fraction> Solver::fraction(Real r) {
  if (const auto value = r.constant()) {
    constexpr int kMaxShift = 40;
    for (int shift = 0; shift <= kMaxShift; ++shift)
      if (const double scaled = std::ldexp(*value, shift); scaled == std::floor(scaled) && std::abs(scaled) < 0x1p62)
        return Fraction{static_cast<int64_t>(scaled), int64_t{1} << shift};
    return std::nullopt;
  }
  const RealNode& node = *r.node();
  const std::optional<Fraction> result =
      node.op == RealOp::FromInt ? Fraction{node.integer} : fraction_of_operation(node);
  if (!result || result->roundings > kMaxRoundings) return std::nullopt;
  // Each rounding errs by at most |n|/d / limit, and a fraction that is no integer is 1/d from one.
  const int64_t limit = exact_limit(node.precision);
  const int64_t room = result->roundings == 0 ? limit : result->roundings == 1 ? limit - 1 : limit / 4;
  return fits(result->numerator, room) ? result : std::nullopt;
}

std::optional<Solver::Fraction> Solver::fraction_of_operation(const RealNode& node) {
  const std::optional<Fraction> a = fraction(node.a);
  const std::optional<Fraction> b = a ? fraction(node.b) : std::nullopt;
  if (!b) return std::nullopt;
  const auto [p, q, a_roundings] = *a;
  const auto [r, s, b_roundings] = *b;

  if (const int roundings = a_roundings + b_roundings; roundings > 0) {
    // An inexact quotient survives only the addition of an integer.
    if ((node.op != RealOp::Add && node.op != RealOp::Sub) || (q != 1 && s != 1) ||
        (a_roundings > 0 && b_roundings > 0))
      return std::nullopt;
    if (!fits(a_roundings > 0 ? p : r, exact_limit(Precision::Single) / 4)) return std::nullopt;
    return Fraction{node.op == RealOp::Add ? p * s + r * q : p * s - r * q, q * s, roundings + 1};
  }

  const Expr common = max(q, s);
  const Expr x = p * floor_div(common, q);
  const Expr y = r * floor_div(common, s);
  switch (node.op) {
    case RealOp::Add: return Fraction{x + y, common};
    case RealOp::Sub: return Fraction{x - y, common};
    case RealOp::Mul: return Fraction{p * r, q * s};
    case RealOp::Min: return Fraction{min(x, y), common};
    case RealOp::Max: return Fraction{max(x, y), common};
    case RealOp::Div:
      if (!prove(y - 1)) return std::nullopt;
      if (const std::optional<Expr> whole = exact_quotient(x, y)) return Fraction{*whole};
      return Fraction{x, y, is_power_of_two(y) ? 0 : 1};
    default: return a;
  }
}

/// For `f32(n)*c` or `f32(n)/c`: a small ratio `p/q` is accepted if it gives the same result at every `n`.
std::optional<Expr> Solver::round_by_trial(Real r, bool up) {
  constexpr int64_t kMaxTried = 1 << 16;
  constexpr int64_t kMaxDenominator = 1000;
  const RealNode& node = *r.node();
  const RealNode* cast = node.a.node();
  const std::optional<double> c = node.b.constant();
  if ((node.op != RealOp::Mul && node.op != RealOp::Div) || !cast || cast->op != RealOp::FromInt || !c)
    return std::nullopt;
  const Bounds n = range(cast->integer, Effort::Tight);
  const double scale = node.op == RealOp::Mul ? *c : 1 / *c;
  if (!n.within(Bounds::between(0, kMaxTried)) || n.is_empty() || !(std::abs(scale) < kMaxTried)) return std::nullopt;

  for (int64_t q = 1; q <= kMaxDenominator; ++q) {
    const double nearest = std::round(scale * static_cast<double>(q));
    if (std::abs(nearest / static_cast<double>(q) - scale) > std::abs(scale) * 0x1p-22) continue;
    const auto p = static_cast<int64_t>(nearest);
    const int64_t bias = up ? q - 1 : 0;
    for (int64_t i = *n.low(); i <= *n.high(); i += n.modulus()) {
      const double value = compute(node.op, static_cast<double>(i), *c, node.precision);
      if ((up ? std::ceil(value) : std::floor(value)) != static_cast<double>(floored_quotient(p * i + bias, q)))
        return std::nullopt;
    }
    return floor_div(cast->integer * p + bias, q);
  }
  return std::nullopt;
}

std::optional<Expr> Solver::round(Real r, bool up) {
  if (const auto value = r.constant()) {
    if (!(std::abs(*value) < 0x1p63)) return std::nullopt;
    return static_cast<int64_t>(up ? std::ceil(*value) : std::floor(*value));
  }
  try {
    if (const std::optional<Fraction> f = fraction(r))
      return simplify(up ? ceil_div(f->numerator, f->denominator) : floor_div(f->numerator, f->denominator));
  } catch (const Overflow&) {
    return std::nullopt;
  }
  if (const std::optional<Expr> tried = round_by_trial(r, up)) return simplify(*tried);

  const RealBounds bounds = range(r, 0x1p63);
  if (!std::isfinite(bounds.low) || !std::isfinite(bounds.high)) return std::nullopt;
  return up ? -floor_atom(apply(RealOp::Sub, Real(0.0), r, Precision::Double)) : floor_atom(r);
}

std::optional<Expr> Solver::integer(Real r) {
  const std::optional<Fraction> f = fraction(r);
  return f ? exact_quotient(f->numerator, f->denominator) : std::nullopt;
}

}  // namespace sw
