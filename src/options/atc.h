// ATC's flags for shapes and gears, read and written.
#pragma once

#include "analysis/problem.h"
#include "options/emit.h"
#include "shapewright/options.h"

namespace sw {

/// Returns whether the flags said anything.
bool add_atc_flags(const shapewright::AtcFlags& flags, Problem& problem);

/// ATC's ranges cannot tie axes or skip sizes, so these are gears.
EmittedFlags emit_atc_flags(const Analysis& analysis, const Validity& validity);

std::string emit_atc_gears(const Analysis& analysis, const std::vector<Point>& gears);

}  // namespace sw
