// `--opset`: the first step of any rewrite that takes it.
#pragma once

#include <cstdint>
#include <optional>

#include "analysis/analyses.h"
#include "ops/upgrade.h"

namespace sw {

/// The same problem about a model whose default domain has this version, or as it is if none is asked for. So is a
/// model that fails at every allowed size, which the rewrite itself will report.
///
/// Throws an InputError for a version that cannot be reached, and a JobError that names a node whose results would
/// change.
Problem at_opset(Problem problem, std::optional<int64_t> opset, Analyses& analyses, Lasting lasting = Lasting::Sizes);

}  // namespace sw
