// What `layout` found: conversions, wasted padding, and the static and dynamic clusters.
#pragma once

#include <memory>

#include "device/laid_out_graph.h"
#include "report/report.h"

namespace sw {

std::shared_ptr<const Section> layout_section(SharedLaidOutGraph laid_out);
std::shared_ptr<const Section> split_section(SharedLaidOutGraph laid_out);

}  // namespace sw
