// Where the values of an element with no lower bound start.
#pragma once

#include <cstdint>

namespace sw {

/// A set of values needs a least member. This one leaves room to negate it, and to add a size to it.
inline constexpr int64_t kLeastElement = -(int64_t{1} << 62U);

}  // namespace sw
