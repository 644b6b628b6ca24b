// Conditions: comparisons with 0, tightened and with their atoms inverted, under `and` and `or`.
#include <algorithm>
#include <array>
#include <limits>

#include "symbolic/bounds.h"
#include "symbolic/pool.h"

namespace sw {

constinit const CondNode kTrueNode{{.hash = 1}, CondKind::True, {}, {}};
constinit const CondNode kFalseNode{{.hash = 2}, CondKind::False, {}, {}};

namespace {

using Conds = SmallVector<Cond>;

Cond comparison_node(CondKind kind, Expr e) { return e.sum()->pool->intern(CondNode{.kind = kind, .expr = e}); }

/// `e / g` with the constant rounded down, for a `g` that divides every coefficient.
Expr divide_terms(Expr e, int64_t g) {
  if (g == 1) return e;
  Polynomial result(checked_narrow(floored_quotient<Wide>(e.offset(), g)));
  for (const Term& term : terms_of(e)) result.add(term.atom, term.coefficient / g);
  return result.build();
}

template <class Make>
Conds for_each_operand(const Atom& atom, const Make& make) {
  Conds parts;
  for (const Expr operand : atom.operands) parts.push_back(make(operand));
  return parts;
}

/// `sign*atom + k` compared with 0, if the atom is a select with a number for a branch.
std::optional<Cond> compare_select(CondKind kind, const Atom& atom, int64_t sign, int64_t k) {
  if (atom.kind != AtomKind::Select || (!atom.operands[0].is_constant() && !atom.operands[1].is_constant()))
    return std::nullopt;
  const Conds cases = for_each_operand(atom, [&](Expr value) { return compare(kind, value * sign + k); });
  const size_t settled = atom.operands[0].is_constant() ? 0 : 1;
  const Cond taken = settled == 0 ? atom.condition : !atom.condition;
  return cases[settled].is_true() ? taken || cases[1 - settled] : !taken && cases[1 - settled];
}

/// `sign*atom + k >= 0` in terms of the atom's operands.
std::optional<Cond> invert_non_negative(const Atom& atom, int64_t sign, int64_t k) {
  if (const std::optional<int64_t> c = constant_divisor(atom)) {
    // x // c >= -k iff x >= -k*c, and x // c <= k iff x < (k + 1)*c, for c > 0
    if (std::abs(static_cast<double>(k) * static_cast<double>(*c)) > 0x1p61) return std::nullopt;
    return sign > 0 ? ge(atom.operands[0], -k * *c) : lt(atom.operands[0], (k + 1) * *c);
  }
  if (atom.kind == AtomKind::Min || atom.kind == AtomKind::Max) {
    const Conds parts = for_each_operand(atom, [&](Expr operand) { return ge(operand * sign + k, 0); });
    return (atom.kind == AtomKind::Min) == (sign > 0) ? all_of(parts) : any_of(parts);
  }
  return compare_select(CondKind::NonNegative, atom, sign, k);
}

Cond non_negative(Expr e) {
  if (e.is_constant()) return Cond(e.offset() >= 0);
  e = divide_terms(e, content(e));
  if (const auto terms = terms_of(e); terms.size() == 1)
    if (const auto inverted = invert_non_negative(*terms[0].atom, terms[0].coefficient, e.offset())) return *inverted;
  return comparison_node(CondKind::NonNegative, e);
}

/// `atom == value` for a min or max, where that can be said without the atom.
std::optional<Cond> invert_extremum(const Atom& atom, Expr value) {
  // min(a, b) == v iff a >= v and b >= v and (a == v or b == v)
  // Of so many operands, more than one is all but sure to be undecided.
  constexpr std::ptrdiff_t kMaxOpen = 4;
  if (std::ranges::count_if(atom.operands, [&](Expr operand) { return operand.sum() != value.sum(); }) > kMaxOpen &&
      std::ranges::count(atom.operands, value) == 0)
    return std::nullopt;
  const Conds equal = for_each_operand(atom, [&](Expr operand) { return eq(operand, value); });
  const auto undecided = std::ranges::count_if(equal, [](Cond c) { return !c.is_false(); });
  const Cond some_equal = any_of(equal);
  if (!some_equal.is_true() && undecided > 1) return std::nullopt;

  Conds parts{some_equal};
  for (size_t i = 0; i < equal.size(); ++i)
    if (some_equal.is_true() || equal[i].is_false())
      parts.push_back(atom.kind == AtomKind::Min ? ge(atom.operands[i], value) : le(atom.operands[i], value));
  return all_of(parts);
}

/// `atom == value` in terms of the atom's operands.
std::optional<Cond> invert_equality(const Atom& atom, int64_t value) {
  if (constant_divisor(atom)) return ge(to_expr(&atom), value) && le(to_expr(&atom), value);
  if (atom.kind == AtomKind::Broadcast && value == 1)
    return all_of(for_each_operand(atom, [](Expr operand) { return eq(operand, 1); }));
  if (atom.kind == AtomKind::Product && value == 0) {
    Conds parts;
    for (const Atom* factor : atom.factors) parts.push_back(eq(to_expr(factor), 0));
    return any_of(parts);
  }
  return compare_select(CondKind::Zero, atom, 1, checked_sub(0, value));
}

Cond zero(Expr e) {
  if (e.is_constant()) return Cond(e.offset() == 0);
  const int64_t g = content(e);
  if (e.offset() % g != 0) return Cond(false);
  e = divide_terms(e, terms_of(e)[0].coefficient < 0 ? -g : g);

  const std::span<const Term> terms = terms_of(e);
  if (terms.size() == 1)
    if (const auto inverted = invert_equality(*terms[0].atom, checked_sub(0, e.offset()))) return *inverted;
  // The youngest term is tried, and then the others once for each of its operands, so there must be few.
  constexpr int kMaxExtrema = 3;
  const auto is_extremum = [](const Term& t) { return t.atom->kind == AtomKind::Min || t.atom->kind == AtomKind::Max; };
  if (const Term& last = terms.back();
      std::abs(last.coefficient) == 1 && is_extremum(last) && std::ranges::count_if(terms, is_extremum) <= kMaxExtrema)
    if (const auto inverted = invert_extremum(*last.atom, (to_expr(last) - e) * last.coefficient)) return *inverted;
  return comparison_node(CondKind::Zero, e);
}

/// Of `p + j >= 0` and `p + k >= 0`, an `and` needs only the stricter and an `or` only the looser.
void drop_weaker_bounds(CondKind kind, Conds& parts) {
  const auto overrides = [&](const CondNode& a, const CondNode& b) {
    return a.kind == CondKind::NonNegative && a.expr.sum() == b.expr.sum() &&
           (kind == CondKind::And ? a.expr.offset() < b.expr.offset() : a.expr.offset() > b.expr.offset());
  };
  for (size_t i = parts.size(); i-- > 0;)
    if (parts[i].node().kind == CondKind::NonNegative &&
        std::any_of(parts.begin(), parts.end(), [&](Cond other) { return overrides(other.node(), parts[i].node()); }))
      parts.erase(parts.begin() + static_cast<std::ptrdiff_t>(i));
}

Cond connective(CondKind kind, std::span<const Cond> given) {
  const Cond neutral(kind == CondKind::And);
  const Cond absorbing(kind != CondKind::And);
  Conds parts;
  for (const Cond c : given) {
    if (c == absorbing) return absorbing;
    if (c.node().kind == kind)
      parts.append(c.node().parts);
    else if (c != neutral)
      parts.push_back(c);
  }
  const auto is_older = [](Cond a, Cond b) { return a.node().id < b.node().id; };
  std::sort(parts.begin(), parts.end(), is_older);
  parts.erase(std::unique(parts.begin(), parts.end()), parts.end());
  drop_weaker_bounds(kind, parts);
  if (parts.size() <= 1) return parts.empty() ? neutral : parts[0];

  // Of a comparison and its negation, just one is a `!=` or a `>=` that starts with a negative term.
  const auto is_negative = [](const CondNode& c) {
    return c.kind == CondKind::NonZero || (c.kind == CondKind::NonNegative && terms_of(c.expr)[0].coefficient < 0);
  };
  for (const Cond c : parts)
    if (is_negative(c.node()) && std::binary_search(parts.begin(), parts.end(), !c, is_older)) return absorbing;
  return parts[0].node().pool->intern(CondNode{.kind = kind, .parts = parts});
}

Cond negated(const CondNode& node) {
  switch (node.kind) {
    case CondKind::NonNegative:  // `-1 - p`, in an order that no offset can overflow.
      return comparison_node(CondKind::NonNegative, -Expr(node.expr.sum(), 0) + (-1 - node.expr.offset()));
    case CondKind::Zero: return comparison_node(CondKind::NonZero, node.expr);
    case CondKind::NonZero: return comparison_node(CondKind::Zero, node.expr);
    default: break;
  }
  Conds parts;
  for (const Cond part : node.parts) parts.push_back(!part);
  return node.kind == CondKind::And ? any_of(parts) : all_of(parts);
}

}  // namespace

std::span<const SymbolId> Cond::symbols() const { return node_->symbols; }
bool Cond::mentions(SymbolId symbol) const { return std::ranges::binary_search(symbols(), symbol); }
uint32_t Cond::weight() const { return node_->weight; }
size_t Cond::hash() const { return node_->hash; }

SmallVector<Cond> Cond::conjuncts() const {
  if (is_true()) return {};
  return node_->kind == CondKind::And ? Conds(node_->parts) : Conds{*this};
}

SmallVector<Cond> Cond::disjuncts() const {
  if (is_false()) return {};
  return node_->kind == CondKind::Or ? Conds(node_->parts) : Conds{*this};
}

Cond compare(CondKind kind, Expr e) {
  if (kind == CondKind::NonNegative) return non_negative(e);
  return kind == CondKind::Zero ? zero(e) : !zero(e);
}

Cond eq(Expr a, Expr b) { return a.sum() == b.sum() ? Cond(a.offset() == b.offset()) : zero(a - b); }
Cond ne(Expr a, Expr b) { return !eq(a, b); }
Cond ge(Expr a, Expr b) { return a.sum() == b.sum() ? Cond(a.offset() >= b.offset()) : non_negative(a - b); }
Cond gt(Expr a, Expr b) { return a.sum() == b.sum() ? Cond(a.offset() > b.offset()) : non_negative(a - 1 - b); }

Cond within(Expr e, const Bounds& bounds) {
  // No symbol is below the least int64, and saying so would overflow.
  const bool has_low = bounds.low() && !(e.symbol() && bounds.low() == std::numeric_limits<int64_t>::min());
  return (has_low ? ge(e, *bounds.low()) : Cond(true)) && (bounds.high() ? le(e, *bounds.high()) : Cond(true));
}

Cond operator!(Cond a) {
  if (a.is_true() || a.is_false()) return Cond(a.is_false());
  if (!a.node().negation) a.node().negation = &negated(a.node()).node();
  return Cond(a.node().negation);
}

Cond all_of(std::span<const Cond> conditions) { return connective(CondKind::And, conditions); }
Cond any_of(std::span<const Cond> conditions) { return connective(CondKind::Or, conditions); }
Cond operator&&(Cond a, Cond b) { return a.is_true() ? b : b.is_true() ? a : all_of(std::array{a, b}); }
Cond operator||(Cond a, Cond b) { return a.is_false() ? b : b.is_false() ? a : any_of(std::array{a, b}); }

}  // namespace sw
