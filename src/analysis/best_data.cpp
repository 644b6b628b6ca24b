#include "analysis/best_data.h"

#include <algorithm>
#include <ranges>

#include "support/checked.h"
#include "symbolic/nodes.h"

namespace sw {
namespace {

/// An upper bound of `e` over the input symbols, if it is linear in each of the others, with a known sign.
std::optional<Expr> at_best(const Facts& facts, Expr e) try {
  const auto is_open = [&](SymbolId id) { return facts.kind_of(std::span(&id, 1)) != SymbolKind::Input; };
  // A bound mentions older symbols only, so taking the youngest first ends.
  for (;;) {
    const auto symbols = std::views::reverse(e.symbols());
    const auto youngest = std::ranges::find_if(symbols, is_open);
    if (youngest == symbols.end()) return e;
    const Symbol& symbol = facts.scope.symbol(*youngest);
    const Expr rest = substitute(e, *youngest, 0);
    const std::optional<Expr> slope = exact_quotient(e - rest, facts.scope.expr(*youngest));
    if (!slope || slope->mentions(*youngest)) return std::nullopt;

    const Bounds sign = facts.scope.bounds(*slope);
    std::optional<Expr> best;
    if (sign.lower() >= 0) best = symbol.at_most ? symbol.at_most : symbol.declared.high();
    if (sign.upper() <= 0) best = symbol.declared.low();
    if (!best) return std::nullopt;
    e = rest + *slope * *best;
  }
} catch (const Overflow&) {
  return std::nullopt;
} catch (const DivisionByZero&) {
  return std::nullopt;
}

}  // namespace

Cond with_best_data(const Facts& facts, Cond condition) {
  if (facts.kind_of(condition.symbols()) == SymbolKind::Input) return condition;
  const auto can_reach_zero = [&](Expr e) { return ge(at_best(facts, e).value_or(0), 0); };
  const CondNode& node = condition.node();
  if (node.kind == CondKind::NonNegative) return can_reach_zero(node.expr);
  if (node.kind == CondKind::Zero) return can_reach_zero(node.expr) && can_reach_zero(-node.expr);
  if (node.kind == CondKind::NonZero) return can_reach_zero(node.expr - 1) || can_reach_zero(-node.expr - 1);
  SmallVector<Cond> parts;
  for (const Cond part : node.parts) parts.push_back(with_best_data(facts, part));
  return node.kind == CondKind::And ? all_of(parts) : any_of(parts);
}

}  // namespace sw
