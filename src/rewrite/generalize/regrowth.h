// Turns each regrowth of a finished trace into a repair.
#pragma once

#include "rewrite/generalize/tracing.h"

namespace sw {

/// Throws at a constant whose elements follow no form that is known.
void repair_regrowths(Tracing& t);

}  // namespace sw
