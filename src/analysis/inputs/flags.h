// A flag is an integer or bool input of one element that steers a branch or a size, such as `use_cache_branch` or a
// trip count. The caller chooses it as freely as a size, so it is an input symbol, and no condition on it is excused as
// one on data. Any other such input, say the one token of a decoding step, stays data.
#pragma once

#include <span>
#include <vector>

#include "analysis/inputs/input_symbols.h"
#include "analysis/op_table.h"

namespace sw {

/// The integer and bool inputs whose unstated elements reach a size or a trip count.
std::vector<ValueId> inputs_that_set_sizes(const Model& model, const Facts& facts);

/// The flags that these facts treat as data. None for facts that will be written, which must not come to rely on one.
std::vector<ValueId> find_flags(const Model& model, const OpTable& table, const Premises& premises, const Facts& facts);

/// Gives a symbol to each flag of the premises, and to each input of that form that a range or a condition names.
void bind_flags(const Model& model, const Premises& premises, InputSymbols& symbols, Facts& facts);

}  // namespace sw
