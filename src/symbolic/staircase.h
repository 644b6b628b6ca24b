// Recognising a sum of divisions that is really one division: `h//4 - (h + 4)//8` is `h//8`.
//
// Exporters spell padding and halving in many such ways, and products of them compare equal only if
// each factor has one form.
#pragma once

#include "symbolic/expr.h"

namespace sw {

/// `a*((x + k) // c) + d`, if that equals `e` for every `x >= 0`, and otherwise `e`, whose one symbol is `x`.
Expr as_one_staircase(Expr e);

}  // namespace sw
