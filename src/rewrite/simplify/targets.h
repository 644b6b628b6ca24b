// Reshape targets that say as little as they can: a size that is copied is 0, and one that follows from the rest is -1.
#pragma once

#include <optional>

#include "analysis/tensor.h"
#include "ops/matcher.h"
#include "symbolic/scope.h"

namespace sw {

/// The target with the fewest varying entries that gives the shape `to` on every run, size 0
/// included. Absent if an entry could be 0 and would then be misread.
std::optional<Exprs> plainest_target(Scope& scope, const std::optional<Shape>& from, const Shape& to, Zero zero);

}  // namespace sw
