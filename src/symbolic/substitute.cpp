// Building expressions again with some of their parts replaced.
#include <algorithm>

#include "symbolic/pool.h"

namespace sw {

Expr map_children(const Atom& atom, ExprMap map) {
  if (atom.kind == AtomKind::Symbol) return to_expr(&atom);
  if (atom.kind == AtomKind::Floor) return floor_atom(map_exprs(atom.real, map));
  if (atom.kind == AtomKind::Select) {
    // A branch that is not taken need have no value.
    const Cond condition = map_exprs(atom.condition, map);
    if (condition.symbols().empty()) return map(atom.operands[condition.is_true() ? 0 : 1]);
    const Expr if_true = map(atom.operands[0]);
    return select(condition, if_true, map(atom.operands[1]));
  }

  Exprs children;
  for (const Atom* factor : atom.factors) children.push_back(map(to_expr(factor)));
  for (const Expr operand : atom.operands) children.push_back(map(operand));
  switch (atom.kind) {
    case AtomKind::Product: return product(children);
    case AtomKind::FloorDiv: return floor_div(children[0], children[1]);
    case AtomKind::Mod: return floor_mod(children[0], children[1]);
    default: return combine(atom.kind, children);
  }
}

Cond map_exprs(Cond c, ExprMap map) {
  const CondNode& node = c.node();
  if (node.is_comparison()) return compare(node.kind, map(node.expr));
  if (node.parts.empty()) return c;

  // A part may divide by zero where another part settles the whole.
  SmallVector<Cond> parts;
  for (const Cond part : node.parts) {
    try {
      parts.push_back(map_exprs(part, map));
    } catch (const DivisionByZero&) {
      parts.emplace_back(false);
    }
  }
  return node.kind == CondKind::And ? all_of(parts) : any_of(parts);
}

Expr substitute(Expr e, Replacement replacement) {
  const auto again = [&](Expr child) { return substitute(child, replacement); };
  Polynomial result(e.offset());
  for (const auto& [atom, coefficient] : terms_of(e)) {
    if (atom->kind == AtomKind::Symbol)
      result.add(replacement(atom->symbol).value_or(to_expr(atom)), coefficient);
    else if (std::ranges::any_of(atom->symbols, [&](SymbolId s) { return replacement(s).has_value(); }))
      result.add(map_children(*atom, again), coefficient);
    else
      result.add(atom, coefficient);
  }
  return result.build();
}

Cond substitute(Cond c, Replacement replacement) {
  return map_exprs(c, [&](Expr e) { return substitute(e, replacement); });
}

Real substitute(Real r, Replacement replacement) {
  return map_exprs(r, [&](Expr e) { return substitute(e, replacement); });
}

Expr substitute(Expr e, SymbolId symbol, Expr value) {
  return substitute(e, [&](SymbolId s) { return s == symbol ? std::optional(value) : std::nullopt; });
}

Cond substitute(Cond c, SymbolId symbol, Expr value) {
  return map_exprs(c, [&](Expr e) { return substitute(e, symbol, value); });
}

}  // namespace sw
