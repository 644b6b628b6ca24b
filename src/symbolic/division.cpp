// Floor division and what is defined by it. The identities here keep chains of strides one atom deep.
#include <algorithm>
#include <array>
#include <numeric>

#include "symbolic/pool.h"

namespace sw {
namespace {

/// Nested divisions merge only while the divisor stays this small.
constexpr Wide kMaxMergedDivisor = Wide{1} << 40U;

Expr division_atom(AtomKind kind, Expr a, Expr b) {
  Pool& pool = *(a.sum() ? a.sum() : b.sum())->pool;
  const std::array operands{a, b};
  return to_expr(pool.intern(Atom{.kind = kind, .operands = operands}));
}

Expr divide_by_constant(Expr a, int64_t c);

/// `a // c`, where `c > 1` divides no coefficient and the constant lies in `0..c-1`.
Expr divide_reduced(Expr a, int64_t c) {
  // (g*x + r) // (g*c) == (x + r // g) // c for g, c > 0
  if (const int64_t g = std::gcd(content(a), c); g > 1)
    return divide_by_constant(*exact_quotient(Expr(a.sum(), 0), g) + a.offset() / g, c / g);

  // (x // d + y) // c == (x + d*y) // (d*c), and (y - x // d) // c == (d*y - x + d - 1) // (d*c), for d, c > 0
  for (const Term& term : terms_of(a)) {
    const std::optional<int64_t> d = constant_divisor(*term.atom);
    if (!d || std::abs(term.coefficient) != 1 || Wide{*d} * c > kMaxMergedDivisor) continue;
    const Expr x = term.atom->operands[0];
    const Expr y = a - to_expr(term);
    return divide_by_constant(term.coefficient == 1 ? x + y * *d : y * *d - x + (*d - 1), *d * c);
  }

  // (min(x, k) + r) // c == min((x + r) // c, (k + r) // c) for c > 0, and likewise for max
  if (const Atom* atom = atom_of(a - a.offset());
      atom && (atom->kind == AtomKind::Min || atom->kind == AtomKind::Max) && atom->operands.back().is_constant())
    return map_children(*atom, [&](Expr operand) { return divide_by_constant(operand + a.offset(), c); });

  // (-x) // c == -((x + c - 1) // c) for c > 0
  if (terms_of(a)[0].coefficient < 0) return -divide_by_constant(-a + (c - 1), c);
  return division_atom(AtomKind::FloorDiv, a, c);
}

Expr divide_by_constant(Expr a, int64_t c) {
  if (c == 0) throw DivisionByZero();
  if (a.is_constant()) return checked_narrow(floored_quotient<Wide>(a.offset(), c));
  if (c < 0) return divide_by_constant(-a, checked_abs(c));
  if (c == 1) return a;

  // (c*q + r) // c == q + r // c
  Polynomial whole(floored_quotient(a.offset(), c));
  Polynomial rest(floored_remainder(a.offset(), c));
  for (const Term& term : terms_of(a)) {
    if (term.coefficient % c == 0)
      whole.add(term.atom, term.coefficient / c);
    else
      rest.add(term.atom, term.coefficient);
  }
  if (const Expr r = rest.build(); !r.is_constant()) whole.add(divide_reduced(r, c));
  return whole.build();
}

}  // namespace

Expr floor_div(Expr a, Expr b) {
  if (b.is_constant()) return divide_by_constant(a, b.offset());
  if (const std::optional<Expr> quotient = exact_quotient(a, b)) return *quotient;
  // (g*x) // (g*y) == x // y for g != 0
  if (const Expr g = common_factor(std::array{a, b}); g != 1)
    return floor_div(*exact_quotient(a, g), *exact_quotient(b, g));
  return division_atom(AtomKind::FloorDiv, a, b);
}

Expr floor_mod(Expr a, Expr b) {
  if (b == 0) throw DivisionByZero();
  if (a.is_constant() && b.is_constant()) return checked_narrow(floored_remainder<Wide>(a.offset(), b.offset()));
  if (b.is_constant()) return a - b * floor_div(a, b);
  if (exact_quotient(a, b)) return 0;
  // (g*x) % (g*y) == g*(x % y) for g != 0
  if (const Expr g = common_factor(std::array{a, b}); g != 1)
    return g * floor_mod(*exact_quotient(a, g), *exact_quotient(b, g));
  return division_atom(AtomKind::Mod, a, b);
}

Expr ceil_div(Expr a, Expr b) { return -floor_div(-a, b); }

Expr trunc_div(Expr a, Expr b) {
  // Bounds alone can settle this form, which they could not do for a select.
  if (b.constant() > 0) return max(floor_div(a, b), min(ceil_div(a, b), 0));
  const Cond same_sign = (ge(a, 0) && gt(b, 0)) || (le(a, 0) && lt(b, 0));
  return select(same_sign, floor_div(a, b), ceil_div(a, b));
}

Expr trunc_mod(Expr a, Expr b) { return a - b * trunc_div(a, b); }

std::optional<Remainder> find_remainder(Expr e) {
  const std::span<const Term> terms = terms_of(e);
  for (auto term = terms.rbegin(); term != terms.rend(); ++term) {
    const std::optional<int64_t> divisor = constant_divisor(*term->atom);
    if (!divisor || term->coefficient % *divisor != 0) continue;
    const int64_t scale = -term->coefficient / *divisor;
    const Expr dividend = term->atom->operands[0];
    const bool has_dividend = std::ranges::all_of(terms_of(dividend), [&](const Term& part) {
      const auto found = std::ranges::find(terms, part.atom, &Term::atom);
      return found != terms.end() && found->coefficient == Wide{part.coefficient} * scale;
    });
    Wide offset = Wide{e.offset()} - Wide{dividend.offset()} * scale;
    if (has_dividend && offset == static_cast<int64_t>(offset))
      return Remainder{scale, dividend, *divisor, e - to_expr(*term) - dividend * scale};
  }
  return std::nullopt;
}

}  // namespace sw
