// What is known of a symbol from the moment that it is declared.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "symbolic/bounds.h"
#include "symbolic/expr.h"

namespace sw {

enum class SymbolKind : uint8_t {
  Input,    ///< The user chooses it: a size of an input, or a stated element.
  Data,     ///< It depends on the elements of the inputs.
  Unknown,  ///< The input sizes may settle it, but the analysis could not follow how.
  Defined,  ///< A name for `definition`, which grew too large to carry around.
};

struct Symbol {
  std::string name;  ///< A Python identifier, unique in its scope.
  SymbolKind kind = SymbolKind::Input;
  Bounds declared;                 ///< Before any requirement.
  std::optional<Expr> at_most;     ///< Over older symbols.
  std::optional<Expr> definition;  ///< Over older symbols.
  std::optional<uint32_t> origin;  ///< The caller's tag for what made it.
  bool is_element = false;         ///< Stands for an element that nobody named, and not for a size.
};

}  // namespace sw
