// The option that keeps the allowed sizes clear of a requirement that some of them break.
#pragma once

#include <optional>
#include <string>

#include "analysis/problem.h"
#include "check/valid_sizes.h"

namespace sw {

/// A sentence that ends in the option, as it is typed: `--dim seq=1..512`, or `--assume "total == past + seq"`.
std::string option_for(const Facts& facts, const ValidSizes& valid, Cond broken);

/// Old exporters name a mask's length `past + 1` however many tokens are new. For such an input, a sentence with the
/// option that says what they meant. The analysis is for a report.
std::optional<std::string> option_for_stale_name(const Analysis& analysis);

}  // namespace sw
