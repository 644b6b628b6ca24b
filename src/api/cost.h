#pragma once

#include <memory>

#include "report/cost_section.h"

namespace sw {

/// For an analysis of a problem that `for_counting` made.
std::shared_ptr<const CostSection> cost_section(const SharedAnalysis& analysis);

}  // namespace sw
