#include "analysis/facts.h"

#include <algorithm>

namespace sw {

bool Facts::failed() const {
  return std::ranges::any_of(findings, [](const Finding& finding) { return finding.severity == Severity::Error; });
}

const InputSymbol* Facts::input(SymbolId symbol) const {
  const auto found = std::ranges::lower_bound(inputs, symbol, {}, &InputSymbol::symbol);
  return found != inputs.end() && found->symbol == symbol ? &*found : nullptr;
}

NodeId Facts::origin(SymbolId symbol) const {
  const std::optional<uint32_t> tag = scope.symbol(symbol).origin;
  return tag ? NodeId(*tag) : NodeId();
}

// Only an expression of input symbols is ever given a definition, so there is none to look through.
SymbolKind Facts::kind_of(std::span<const SymbolId> symbols) const {
  SymbolKind kind = SymbolKind::Input;
  for (const SymbolId id : symbols) {
    const SymbolKind own = scope.symbol(id).kind;
    if (own == SymbolKind::Unknown) return own;
    if (own == SymbolKind::Data) kind = own;
  }
  return kind;
}

bool Facts::is_exact(const Tensor& tensor) const {
  const auto is_of_inputs = [&](Expr size) { return kind_of(size.symbols()) == SymbolKind::Input; };
  return tensor.dtype != DType::Unknown && tensor.shape && std::ranges::all_of(tensor.shape->span(), is_of_inputs);
}

}  // namespace sw
