// The steps that `simplify` and `specialize` share.
#pragma once

#include "api/analysis.h"
#include "rewrite/simplify/simplify.h"
#include "shapewright/rewrite.h"

namespace sw {

/// Throws an InputError for a pass that does not exist.
SimplifySettings settings_of(const shapewright::SimplifyOptions& options);

/// A report on an analysis for a rewrite. Its warnings are those of a report: they do not speak of size 0, say.
Report start_rewriting_report(const std::shared_ptr<const Analysis>& analysis);

/// A report on the simplified model, or on the original if that cannot run.
Report simplified(const Problem& problem, const SimplifySettings& settings);

}  // namespace sw
