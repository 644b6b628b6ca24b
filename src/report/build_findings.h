// What stands in the way of a build for a device, and what a generalized one holds.
#pragma once

#include <cstdint>
#include <memory>

#include "device/laid_out_graph.h"
#include "device/layout/generalized_build.h"
#include "report/report.h"

namespace sw {

/// One warning for each reason.
void warn_of_refusals(const LaidOutGraph& laid_out, Report& report);
/// One error for each operator, at its first node.
void report_obstacles(const KernelSurvey& survey, const Target& target, Report& report);

std::shared_ptr<const Section> generalized_section(int64_t accelerated);

}  // namespace sw
