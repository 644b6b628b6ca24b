// Deciding by cases what the analysis of all sizes at once left open.
//
// With a symbol held at a number, every branch on it is decided, a loop over it is followed trip by trip, and float
// arithmetic on it is worked out. So the model is analysed once for each choice of the symbols that have few values.
// The others stay symbolic, if a trial shows that the doubts do not come from them.
#pragma once

#include <optional>
#include <vector>

#include "analysis/problem.h"
#include "check/validity.h"

namespace sw {

struct Enumeration {
  std::optional<Point> failing;
  bool is_proved = false;       ///< Every allowed size is valid.
  std::vector<Remark> on_data;  ///< The conditions that the cases brought to light, one for each node.
};

/// Where the cases are too many, it still tries the least, some modest and the greatest sizes.
Enumeration enumerate_sizes(const Analysis& analysis, const Validity& validity);

}  // namespace sw
