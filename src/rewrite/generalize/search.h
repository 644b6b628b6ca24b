// Looks for a trace that reaches the outputs, with as many symbols free as the model allows.
#pragma once

#include <vector>

#include "rewrite/generalize/axis_follower.h"

namespace sw {

struct Solution {
  AxisTrace trace;              ///< Has a failure if no symbol can vary.
  std::vector<SizeLimit> held;  ///< For the symbols that stay at what they were, in the scope of `trace`.
};

Solution find_repairs(TraceSubject subject);

}  // namespace sw
