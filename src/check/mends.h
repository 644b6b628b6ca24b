// The option that keeps the allowed sizes clear of a requirement that some of them break.
#pragma once

#include <string>

#include "check/valid_sizes.h"

namespace sw {

/// A sentence that ends in the option, as it is typed: `--dim seq=1..512`, or `--assume "total == past + seq"`.
std::string option_for(const Facts& facts, const ValidSizes& valid, Cond broken);

}  // namespace sw
