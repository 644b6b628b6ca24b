// `simplify` from end to end: the analysis, the veils, the passes and what there is to say of the result.
#pragma once

#include "rewrite/outcome.h"
#include "rewrite/simplify/simplify.h"
#include "shapewright/rewrite.h"

namespace sw {

/// Throws an InputError for a pass that does not exist.
SimplifySettings settings_of(const shapewright::SimplifyOptions& options);

Outcome simplify(Problem problem, const SimplifySettings& settings, Analyses& analyses);

}  // namespace sw
