#include "device/cost/growth.h"

#include <algorithm>

#include "symbolic/nodes.h"

namespace sw {
namespace {

constexpr int64_t kLargestTakeover = int64_t{1} << 24U;

int degree(Expr e, SymbolId symbol);

/// The power of `symbol` that an atom grows like.
int degree(const Atom& atom, SymbolId symbol) {
  if (!std::ranges::binary_search(atom.symbols, symbol)) return 0;
  SmallVector<int> parts;
  for (const Expr operand : atom.operands) parts.push_back(degree(operand, symbol));
  switch (atom.kind) {
    case AtomKind::Symbol:
    case AtomKind::Floor: return 1;
    case AtomKind::Product: {
      int total = 0;
      for (const Atom* factor : atom.factors) total += degree(*factor, symbol);
      return total;
    }
    case AtomKind::FloorDiv: return std::max(parts[0] - parts[1], 0);
    case AtomKind::Mod:
    case AtomKind::Min: return std::ranges::min(parts);
    case AtomKind::Max:
    case AtomKind::Broadcast:
    case AtomKind::Select: break;
  }
  return std::ranges::max(parts);
}

int degree(Expr e, SymbolId symbol) {
  int highest = 0;
  for (const Term& term : terms_of(e)) highest = std::max(highest, degree(*term.atom, symbol));
  return highest;
}

/// Doubles the size until the fastest terms lead, then halves the gap.
std::optional<Takeover> takeover_in(Expr count, SymbolId symbol, const Facts& facts, Point sizes) {
  const int highest = degree(count, symbol);
  Exprs fastest;
  for (const Term& term : terms_of(count))
    if (degree(*term.atom, symbol) == highest) fastest.push_back(to_expr(term));
  const Expr terms = sum(fastest);
  const Expr rest = count - terms;
  // Rounded sizes leave terms of a lower degree that are only corrections. Those are not the ones that a user weighs.
  if (highest < 2 && rest.mentions(symbol)) return std::nullopt;
  const Expr lead = terms - rest;
  const auto leads_at = [&](int64_t size) {
    sizes[symbol] = size;
    return SizesAt(facts, sizes)(lead) > 0;
  };

  int64_t behind = std::max<int64_t>(facts.scope.bounds(facts.scope.expr(symbol)).low().value_or(1), 1);
  if (highest == 0 || behind > kLargestTakeover || leads_at(behind)) return std::nullopt;
  int64_t ahead = 2 * behind;
  for (; !leads_at(ahead); ahead *= 2) {
    if (ahead > kLargestTakeover) return std::nullopt;
    behind = ahead;
  }
  while (ahead - behind > 1) {
    const int64_t middle = behind + (ahead - behind) / 2;
    (leads_at(middle) ? ahead : behind) = middle;
  }
  return Takeover{symbol, terms, ahead};
}

}  // namespace

Growth growth_of(Expr count, const Facts& facts, const Point& sizes) {
  Growth growth;
  const std::span<const Term> terms = terms_of(count);
  if (terms.size() + (count.offset() != 0 ? 1 : 0) < 2) return growth;
  const SizesAt at(facts, sizes);
  Exprs candidates{count.offset()};
  for (const Term& term : terms) candidates.push_back(to_expr(term));
  growth.largest_term = std::ranges::max(candidates, {}, [&](Expr term) { return at(term); });
  for (const SymbolId symbol : count.symbols())
    if (sizes.has(symbol))
      if (const std::optional<Takeover> found = takeover_in(count, symbol, facts, sizes))
        growth.takeovers.push_back(*found);
  return growth;
}

}  // namespace sw
