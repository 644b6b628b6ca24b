#include "analysis/declared_types.h"

#include <algorithm>

#include "support/error.h"
#include "symbolic/parse.h"

namespace sw {
namespace {

/// A declared size as an expression of input symbols, if it is one.
std::optional<Expr> read_size(const Facts& facts, const DeclaredSize& size) {
  if (size.value) return *size.value;
  if (size.name.empty()) return std::nullopt;
  const auto renamed = std::ranges::find(facts.inputs, size.name, &InputSymbol::original);
  if (renamed != facts.inputs.end()) return facts.scope.expr(renamed->symbol);
  try {
    const Expr e = parse_expr(size.name, [&](std::string_view name) {
      const std::optional<SymbolId> symbol = facts.scope.find(name);
      if (!symbol || facts.scope.symbol(*symbol).kind != SymbolKind::Input) throw InputError("no input symbol");
      return facts.scope.expr(*symbol);
    });
    return e.constant().value_or(0) >= 0 ? std::optional(e) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

void adopt_declared_type(Context& cx, const Annotation& declared, Tensor& tensor) {
  if (declared.container != Container::None || tensor.contents || tensor.either) return;
  const auto note = [&] { cx.note_assumption("shapes that the file declares are right where nothing else is known"); };
  if (tensor.dtype == DType::Unknown && declared.dtype != DType::Unknown) {
    tensor.dtype = declared.dtype;
    note();
  }
  if (!declared.shape) return;
  const auto rank = static_cast<int>(declared.shape->size());
  if (!tensor.ranked()) {
    tensor.shape = cx.unknown_shape(rank);
    note();
  }
  if (tensor.rank() != rank) return;

  for (int axis = 0; axis < rank; ++axis) {
    Expr& size = (*tensor.shape)[axis];
    if (cx.kind_of(size) != SymbolKind::Unknown) continue;
    const std::optional<Expr> stated = read_size(cx.facts(), (*declared.shape)[axis]);
    if (!stated || !cx.scope().assume(eq(size, *stated))) continue;
    size = *stated;
    note();
  }
}

}  // namespace sw
