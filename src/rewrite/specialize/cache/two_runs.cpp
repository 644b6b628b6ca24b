#include "rewrite/specialize/cache/two_runs.h"

#include <algorithm>

namespace sw::cache {
namespace {

Expr declare_own(Scope& scope, const char* stem, const Bounds& bounds) {
  return scope.declare_numbered({.name = stem, .kind = SymbolKind::Data, .declared = bounds});
}

bool entails(Scope& scope, Cond premise, Cond conclusion) {
  const Scope::Trial trial(scope);
  return !scope.assume(premise) || scope.provably(conclusion);
}

}  // namespace

TwoRuns::TwoRuns(const Analysis& analysis, Expr past)
    : model(*analysis.model),
      facts(analysis.facts),
      current(facts),
      match(make_matcher(model, current)),
      table_(*analysis.table),
      past_(past),
      length_(past.symbols().front()),
      unused_(declare_own(facts.scope, "unused", Bounds::at_least(0))) {}

bool TwoRuns::is(NodeId node, Trait trait) const {
  const OpDef* def = table_.find(model, node);
  return def && def->is(trait);
}

AxisUse TwoRuns::use(NodeId node, int input, int axis, int output) const {
  return axis_use(table_.find(model, node), NodeView(model, node, facts), {input, axis}, output);
}

ValueId TwoRuns::input(NodeId node, size_t index) const {
  return index < model[node].inputs.size() ? model[node].inputs[index] : ValueId();
}

bool TwoRuns::is_comparable(const Tensor& tensor) const {
  if (tensor.contents || !facts.is_exact(tensor)) return false;
  const std::optional<int> padded = padded_axis(tensor);
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    const Expr size = tensor.size(axis);
    // A defined symbol may hide the length.
    const auto is_input = [&](SymbolId id) { return facts.scope.symbol(id).kind == SymbolKind::Input; };
    if (!std::ranges::all_of(size.symbols(), is_input) || !(axis == padded ? moves(size) : stays(size))) return false;
  }
  return true;
}

std::optional<int> TwoRuns::padded_axis(const Tensor& tensor) const {
  for (int axis = 0; tensor.ranked() && axis < tensor.rank(); ++axis)
    if (!stays(tensor.size(axis))) return axis;
  return std::nullopt;
}

Expr TwoRuns::index(int axis) {
  while (std::ssize(indices_) <= axis) indices_.push_back(declare_own(facts.scope, "index", Bounds::at_least(0)));
  return indices_[axis];
}

std::optional<int> TwoRuns::axis_indexed_by(SymbolId symbol) const {
  const auto found = std::ranges::find(indices_, facts.scope.expr(symbol));
  return found == indices_.end() ? std::nullopt : std::optional(static_cast<int>(found - indices_.begin()));
}

Expr TwoRuns::opaque(const Bounds& bounds) {
  const Expr symbol = declare_own(facts.scope, "same", bounds);
  opaque_.insert(*symbol.symbol());
  return symbol;
}

const Bounds* TwoRuns::opaque_bounds(SymbolId symbol) const {
  return opaque_.contains(symbol) ? &facts.scope.symbol(symbol).declared : nullptr;
}

bool TwoRuns::agrees(Expr element, std::optional<int> padded) {
  Expr shifted = substitute(element, length_, facts.scope.expr(length_) + unused_);
  if (padded) shifted = substitute(shifted, *index(*padded).symbol(), index(*padded) + unused_);
  if (shifted == element) return true;
  if (!facts.scope.bounds(element).within(Bounds::between(0, 1))) return false;
  // One test may make another needless: `i1 > past + i0` implies `i1 > i0`.
  const Cond in_short = ne(element, 0);
  const Cond in_long = ne(shifted, 0);
  return facts.scope.bounds(shifted).within(Bounds::between(0, 1)) && entails(facts.scope, in_short, in_long) &&
         entails(facts.scope, in_long, in_short);
}

/// At the unused index `i` the long run's length is at least `past + i + 1`.
Bounds TwoRuns::bounds_where_unused(Expr element, int padded) {
  return facts.scope.bounds(substitute(element, length_, facts.scope.expr(length_) + index(padded) + 1 + unused_));
}

}  // namespace sw::cache
