// Other tools' flags give only numbers, so they cannot say that axes of different inputs go together.
#pragma once

#include "analysis/analyses.h"

namespace sw {

/// Has a report assume the equations that the model requires between such axes.
void tie_axes(Problem& problem, Analyses& analyses);

}  // namespace sw
