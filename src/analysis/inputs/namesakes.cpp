#include "analysis/inputs/namesakes.h"

#include <algorithm>

#include "analysis/inputs/premises.h"
#include "support/hash_map.h"

namespace sw {
namespace {

/// The symbol that kept the name.
SymbolId name_holder(const InputSymbol& input) { return input.namesake ? input.namesake : input.symbol; }

bool equates_namesakes(const Facts& facts, Cond condition) {
  const std::span<const SymbolId> symbols = condition.symbols();
  if (symbols.size() != 2) return false;
  const InputSymbol* a = facts.input(symbols[0]);
  const InputSymbol* b = facts.input(symbols[1]);
  return a && b && name_holder(*a) == name_holder(*b) &&
         condition == eq(facts.scope.expr(a->symbol), facts.scope.expr(b->symbol));
}

}  // namespace

void tie_namesakes(Context& cx, Expr a, Expr b) {
  if (cx.premises().is_for_report() || a == b || a.is_constant() || b.is_constant()) return;
  const Cond equal = eq(cx.simplify(a), cx.simplify(b));
  if (equates_namesakes(cx.facts(), equal) && cx.scope().possibly(equal))
    cx.require_of(a, b, equal, "it pairs two axes of one name, so they are taken to be equal");
}

std::map<AxisOfInput, AxisOfInput> paired_axes(const Facts& facts) {
  std::map<AxisOfInput, AxisOfInput> paired;
  if (std::ranges::none_of(facts.inputs, [](const InputSymbol& input) { return !!input.namesake; })) return paired;
  // By name and by simplest form, which tied symbols share.
  HashMap<SymbolId, HashMap<Expr, AxisOfInput>> firsts;
  for (const InputSymbol& input : facts.inputs) {
    const AxisOfInput axis{input.input, input.axis};
    const Expr size = facts.scope.simplify(facts.scope.expr(input.symbol));
    if (const auto [first, is_new] = firsts[name_holder(input)].emplace(size, axis); !is_new)
      paired.emplace(axis, first->second);
  }
  return paired;
}

}  // namespace sw
