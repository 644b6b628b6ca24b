// The level (`level.h`) of a node's results, from those of its operands.
#pragma once

#include <optional>

#include "rewrite/specialize/cache/level.h"
#include "rewrite/specialize/cache/two_runs.h"

namespace sw::cache {

/// Before rounding to the results' type. `operand` gives the level of an input by its index. Absent for an operator of
/// which nothing is known: it may make NaN of anything.
std::optional<Level> level_of(const TwoRuns& runs, NodeId node, FunctionRef<Level(size_t)> operand);

}  // namespace sw::cache
