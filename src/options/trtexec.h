// trtexec's flags for shapes, read and written.
#pragma once

#include "analysis/problem.h"
#include "options/emit.h"
#include "shapewright/options.h"

namespace sw {

/// Returns whether the flags said anything.
bool add_trtexec_flags(const shapewright::TrtexecFlags& flags, Problem& problem);

/// The least, a usual and the greatest valid size.
EmittedFlags emit_trtexec_flags(const Analysis& analysis, const Validity& validity);

}  // namespace sw
