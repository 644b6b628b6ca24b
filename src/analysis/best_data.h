// What a condition on data asks of the sizes alone.
#pragma once

#include "analysis/facts.h"

namespace sw {

/// A condition over the input symbols that `condition` implies: each other symbol is put at whichever of its bounds
/// serves best. For `nonzero0 >= 5`, where `nonzero0` is at most `batch*seq`, it is `batch*seq >= 5`.
Cond with_best_data(const Facts& facts, Cond condition);

}  // namespace sw
