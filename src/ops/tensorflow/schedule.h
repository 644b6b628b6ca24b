// Which nodes of a TensorFlow graph run: only those that something wanted needs.
#pragma once

#include "analysis/sweep.h"

namespace sw::tensorflow {

/// The others' outputs are unreached, and they require nothing.
void schedule(Sweep& sweep, GraphId graph);

}  // namespace sw::tensorflow
