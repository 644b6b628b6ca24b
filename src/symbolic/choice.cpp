// The operations that choose one of their operands: min, max, broadcast and select.
#include <algorithm>
#include <array>

#include "symbolic/pool.h"

namespace sw {
namespace {

/// By creation, with a constant last.
bool precedes(Expr a, Expr b) {
  const auto key = [](Expr e) { return std::tuple(e.is_constant(), e.sum() ? e.sum()->id : 0, e.offset()); };
  return key(a) < key(b);
}

Expr choice_atom(AtomKind kind, const Exprs& operands) {
  return to_expr(operands[0].sum()->pool->intern(Atom{.kind = kind, .operands = operands}));
}

/// The terms that every operand has, coefficient and all.
Expr shared_terms(const Exprs& operands) {
  Polynomial shared;
  for (const Term& term : terms_of(operands[0])) {
    const auto has_term = [&](Expr e) { return std::ranges::find(terms_of(e), term) != terms_of(e).end(); };
    if (std::ranges::all_of(operands, has_term)) shared.add(term.atom, term.coefficient);
  }
  return shared.build();
}

Expr extremum(AtomKind kind, std::span<const Expr> given) {
  const AtomKind opposite = kind == AtomKind::Min ? AtomKind::Max : AtomKind::Min;
  Exprs operands;
  for (const Expr e : given) {
    // min(min(a, b) + k, c) == min(a + k, b + k, c), and -max(a, b) == min(-a, -b)
    const std::span<const Term> terms = terms_of(e);
    const bool nested = terms.size() == 1 && terms[0].atom->kind == (terms[0].coefficient > 0 ? kind : opposite);
    if (!nested) operands.push_back(e);
    for (const Expr inner : nested ? terms[0].atom->operands : std::span<const Expr>())
      operands.push_back(inner * terms[0].coefficient + e.offset());
  }

  // Of operands that differ by a constant, one always wins.
  std::sort(operands.begin(), operands.end(), precedes);
  if (kind == AtomKind::Max) std::reverse(operands.begin(), operands.end());
  operands.erase(std::unique(operands.begin(), operands.end(), [](Expr a, Expr b) { return a.sum() == b.sum(); }),
                 operands.end());
  if (operands.size() == 1) return operands[0];

  // min(a + t, b + t) == min(a, b) + t
  const Expr shared = shared_terms(operands);
  for (Expr& operand : operands) operand -= shared;
  std::sort(operands.begin(), operands.end(), precedes);
  const int64_t shift = operands[0].offset();
  for (Expr& operand : operands) operand -= shift;
  return choice_atom(kind, operands) + shared + shift;
}

Exprs broadcast_operands(std::span<const Expr> sizes) {
  Exprs operands;
  for (const Expr size : sizes) {
    if (const Atom* atom = atom_of(size); atom && atom->kind == AtomKind::Broadcast)
      operands.append(atom->operands);
    else if (size != 1)
      operands.push_back(size);
  }
  std::sort(operands.begin(), operands.end(), precedes);
  operands.erase(std::unique(operands.begin(), operands.end()), operands.end());
  return operands;
}

/// Of a condition and its negation, the one that selects are written with.
bool is_preferred(Cond c) {
  const CondNode& node = c.node();
  if (node.kind == CondKind::NonNegative) return terms_of(node.expr)[0].coefficient > 0;
  return node.kind != CondKind::NonZero && node.kind != CondKind::Or;
}

/// A select that is plain arithmetic, because its branches meet where its condition turns.
std::optional<Expr> without_select(const CondNode& condition, Expr a, Expr b) {
  if (!condition.is_comparison() || a.sum() == b.sum()) return std::nullopt;
  if (condition.kind == CondKind::Zero) return exact_quotient(a - b, condition.expr) ? std::optional(b) : std::nullopt;
  for (const Expr turn : {condition.expr, condition.expr + 1})
    if (const auto slope = exact_quotient(a - b, turn); slope && slope->is_constant())
      return slope->offset() > 0 ? max(a, b) : min(a, b);
  return std::nullopt;
}

}  // namespace

Expr combine(AtomKind kind, std::span<const Expr> operands) {
  if (kind != AtomKind::Broadcast) return extremum(kind, operands);
  const Exprs sizes = broadcast_operands(operands);
  if (sizes.empty()) return 1;
  return sizes.size() == 1 || sizes.back().is_constant() ? sizes.back() : choice_atom(kind, sizes);
}

Expr min(Expr a, Expr b) {
  if (a.sum() == b.sum()) return a.offset() < b.offset() ? a : b;
  return extremum(AtomKind::Min, std::array{a, b});
}

Expr max(Expr a, Expr b) {
  if (a.sum() == b.sum()) return a.offset() < b.offset() ? b : a;
  return extremum(AtomKind::Max, std::array{a, b});
}

Expr abs(Expr a) { return max(a, -a); }

Expr broadcast(Expr a, Expr b) { return a == b ? a : combine(AtomKind::Broadcast, std::array{a, b}); }

Cond broadcastable(Expr a, Expr b) {
  if (a == b || a == 1 || b == 1) return Cond(true);
  if (!a.is_constant() && !b.is_constant()) {
    // A size broadcasts against any broadcast that it took part in.
    if (const Expr both = broadcast(a, b); both == a || both == b) return Cond(true);
  }
  return any_of(std::array{eq(a, b), eq(a, 1), eq(b, 1)});
}

Expr select(Cond condition, Expr if_true, Expr if_false) {
  if (condition.is_true() || if_true == if_false) return if_true;
  if (condition.is_false()) return if_false;
  if (!is_preferred(condition)) {
    if (const Cond negation = !condition; is_preferred(negation)) return select(negation, if_false, if_true);
  } else if (const std::optional<Expr> plain = without_select(condition.node(), if_true, if_false)) {
    return *plain;
  }
  const std::array operands{if_true, if_false};
  return to_expr(
      condition.node().pool->intern(Atom{.kind = AtomKind::Select, .operands = operands, .condition = condition}));
}

}  // namespace sw
