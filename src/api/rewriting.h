// The steps that `simplify` and `specialize` share.
#pragma once

#include "api/analysis.h"
#include "rewrite/simplify.h"
#include "shapewright/rewrite.h"

namespace sw {

/// Throws an InputError for a pass that does not exist.
SimplifySettings settings_of(const shapewright::SimplifyOptions& options);

/// An analysis whose facts also hold at size 0, unless the model fails at every size that the user allows.
std::shared_ptr<const Analysis> analyse_for_rewriting(Problem problem);

/// A report on such an analysis, whose warnings speak of the sizes that the user allows and not of size 0.
Report start_rewriting_report(const std::shared_ptr<const Analysis>& analysis);

/// A report on the simplified model, or on the original if that cannot run.
Report simplified(const Problem& problem, const SimplifySettings& settings);

}  // namespace sw
