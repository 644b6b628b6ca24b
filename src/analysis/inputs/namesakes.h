// Input axes that share a name. Files use one name, such as `dynamic`, for unrelated sizes, so facts that will be
// written give each such axis a symbol of its own, and tie two of them only where the graph pairs them.
//
// With `query: [seq, 4]`, `memory: [seq, 4]` and `mask: [seq, 1]`, the symbols are `seq`, `memory_dim0` and
// `mask_dim0`. `Mul(memory, mask)` broadcasts the last two against each other, which ties them. `seq` stays apart.
#pragma once

#include <map>

#include "analysis/context.h"
#include "analysis/facts.h"
#include "analysis/inputs/premises.h"

namespace sw {

/// For a rule whose sizes `a` and `b` must agree or broadcast, to call before it says so. If they differ only in two
/// axes of one name, it requires them to be equal. A rule that always requires that need not call it.
void tie_namesakes(Context& cx, Expr a, Expr b);

/// Each axis that the requirements tie to an earlier one of its name, and the first of those. An analysis that starts
/// from these has one symbol for each set of tied axes.
std::map<AxisOfInput, AxisOfInput> paired_axes(const Facts& facts);

}  // namespace sw
