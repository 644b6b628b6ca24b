// Many irregular gears are looked up in a table at run time. As a formula, the choice among them would cost every later
// analysis of the model far more time than there are gears.
#pragma once

#include <vector>

#include "analysis/tensor.h"

namespace sw {

struct GearColumn {
  Expr size;
  bool can_grow = true;
  Ints sizes;   ///< In each gear. The first gear that has room is taken.
  Expr chosen;  ///< A symbol for that gear's size, which is 0, and so no gear's, if none has room.
};

using GearTable = std::vector<GearColumn>;

}  // namespace sw
