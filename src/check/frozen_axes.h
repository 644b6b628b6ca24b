// Axes that the inputs call dynamic, while the model's constants hold them at the sizes that it was traced at.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "check/diagnostic.h"

namespace sw {

using TracedSizes = std::map<SymbolId, int64_t>;

/// The sizes at which the frozen symbols may have been traced, likeliest first. Requirements such as
/// `batch*seq == 15` leave several. None if no symbol is frozen.
std::vector<TracedSizes> traced_sizes(const Facts& facts);

/// A warning for each requirement that freezes symbols, with the constant behind it and the command that repairs it.
/// `is_frozen` rules out a symbol that only the user's own ranges narrow down.
std::vector<Diagnostic> frozen_axis_warnings(const Model& model, const OpTable& table, const Facts& facts,
                                             FunctionRef<bool(SymbolId)> is_frozen);

}  // namespace sw
