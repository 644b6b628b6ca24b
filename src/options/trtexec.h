// trtexec's flags for shapes, read and written.
#pragma once

#include "analysis/problem.h"
#include "options/emit.h"
#include "shapewright/options.h"

namespace sw {

/// Returns whether the flags said anything. A dynamic input that neither they nor our `own` options name is at size 1.
bool add_trtexec_flags(const shapewright::TrtexecFlags& flags, const Premises& own, Problem& problem);

/// The least, a usual and the greatest valid size, in as many profiles as it takes to reach each greatest one.
EmittedFlags emit_trtexec_flags(const Analysis& analysis, const Validity& validity);

/// One profile for each gear, of that size alone.
std::string emit_trtexec_gears(const Analysis& analysis, const std::vector<Point>& gears);

}  // namespace sw
