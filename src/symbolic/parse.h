// Reads the Python subset that `to_string` writes. Errors are InputErrors that name the place.
#pragma once

#include <string>
#include <string_view>

#include "symbolic/formula.h"

namespace sw {

/// For text that is used in one scope only. Other text is kept as a `Formula`.
inline Expr parse_expr(std::string_view text, NameResolver resolve) { return Formula::parse(text).to_expr(resolve); }
inline Cond parse_cond(std::string_view text, NameResolver resolve) { return Formula::parse(text).to_cond(resolve); }

/// Whether `text` can name a symbol: an ASCII identifier that is no keyword and none of our functions.
bool is_symbol_name(std::string_view text);
/// The nearest such name: `p2o.Dim.0` becomes `p2o_Dim_0`.
std::string to_symbol_name(std::string_view text);

}  // namespace sw
