// `generalize` from end to end: the repair, its analysis and the conditions that it stores.
#pragma once

#include <string>
#include <vector>

#include "rewrite/generalize/generalize.h"
#include "rewrite/outcome.h"

namespace sw {

struct Generalization : Outcome {
  std::vector<RepairedConstant> repairs;
};

/// `readings` are as the user spells them: `NODE=2`, or `2` for every node that is not named.
Generalization generalize(Problem problem, const std::vector<std::string>& readings, Analyses& analyses);

}  // namespace sw
