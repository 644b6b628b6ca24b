// Gears: the few choices of sizes that a model is specialized for.
#pragma once

#include <string>
#include <vector>

#include "analysis/problem.h"

namespace sw {

/// Those of `--gear`, which are `texts`, or else those of ATC's flags. Throws an InputError if there is none.
std::vector<NamedSizes> gears_of(const Problem& problem, const std::vector<std::string>& texts);

/// `gear 1 (batch=2, seq=64)`
std::string describe_gear(const NamedSizes& gear);

}  // namespace sw
