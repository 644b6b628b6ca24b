#include "ops/size_steps.h"

#include <span>

#include "symbolic/nodes.h"

namespace sw {
namespace {

SizeStep last_step_of_sum(Expr e) {
  const std::span<const Term> terms = terms_of(e);
  Expr added = 0;
  Expr subtracted = 0;
  for (const Term& term : terms) term.coefficient > 0 ? added += to_expr(term) : subtracted -= to_expr(term);

  if (subtracted != 0) return {SizeOp::Sub, {added + e.offset(), subtracted}};
  if (e.offset() != 0) return {SizeOp::Add, {added, e.offset()}};
  if (terms.size() > 1) return {SizeOp::Add, {e - to_expr(terms.back()), to_expr(terms.back())}};
  return {SizeOp::Mul, {to_expr(terms[0].atom), terms[0].coefficient}};
}

}  // namespace

std::optional<SizeStep> last_step(Expr e) {
  if (e.is_constant()) return std::nullopt;
  const Atom* atom = atom_of(e);
  if (!atom) return last_step_of_sum(e);
  switch (atom->kind) {
    case AtomKind::Product: {
      Exprs factors;
      for (const Atom* factor : atom->factors) factors.push_back(to_expr(factor));
      const Expr last = factors.back();
      factors.pop_back();
      return SizeStep{SizeOp::Mul, {product(factors), last}};
    }
    case AtomKind::FloorDiv: return SizeStep{SizeOp::Quotient, Exprs(atom->operands)};
    case AtomKind::Mod: return SizeStep{SizeOp::Modulo, Exprs(atom->operands)};
    case AtomKind::Min: return SizeStep{SizeOp::Min, Exprs(atom->operands)};
    case AtomKind::Max: return SizeStep{SizeOp::Max, Exprs(atom->operands)};
    default: return std::nullopt;
  }
}

}  // namespace sw
