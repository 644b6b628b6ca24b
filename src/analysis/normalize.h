// What happens to a rule's result before it becomes a fact.
#pragma once

#include "analysis/context.h"

namespace sw {

/// Arithmetic on unnamed elements rarely comes to matter, and is followed only up to so many operations.
inline constexpr uint32_t kMaxElementWeight = 24;

/// Simplifies a fact, names what has grown too large, and gives each unknown element of a small
/// integer tensor a symbol, so that all who read the tensor speak of the same number.
void normalize(Context& cx, Tensor& tensor);

/// The size, or a name for it if it has grown too large. For rules that fold any number of inputs into one size.
Expr compact_size(Context& cx, Expr size);

/// Simplifies a fact under what has been learnt since it was made.
void refresh(Scope& scope, Tensor& tensor);

/// A new symbol for one element of an integer or bool tensor.
Expr unknown_element(Context& cx, const Tensor& tensor);

/// Whether some symbol stands for an element that nobody named.
bool has_unnamed_element(const Scope& scope, std::span<const SymbolId> symbols);

}  // namespace sw
