// Reads the Python subset that `to_string` writes. Errors are InputErrors that name the place.
#pragma once

#include <string>
#include <string_view>

#include "symbolic/expr.h"

namespace sw {

/// Gives the expression for a name, or throws an InputError.
using NameResolver = FunctionRef<Expr(std::string_view)>;

Expr parse_expr(std::string_view text, NameResolver resolve);
Cond parse_cond(std::string_view text, NameResolver resolve);

/// Whether `text` can name a symbol: an ASCII identifier that is no keyword and none of our functions.
bool is_symbol_name(std::string_view text);
/// The nearest such name: `p2o.Dim.0` becomes `p2o_Dim_0`.
std::string to_symbol_name(std::string_view text);

}  // namespace sw
