// `generalize` from end to end: the repair, its analysis and the conditions that it stores.
#pragma once

#include <vector>

#include "rewrite/generalize/generalize.h"
#include "rewrite/outcome.h"

namespace sw {

struct Generalization : Outcome {
  std::vector<RepairedConstant> repairs;
};

Generalization generalize(Problem problem, Analyses& analyses);

}  // namespace sw
