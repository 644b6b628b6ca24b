// Each tensor's device view, beside its origin view.
#pragma once

#include <memory>

#include "device/laid_out_graph.h"
#include "report/report.h"

namespace sw {

/// In a generalized build only constants and variables have a device shape.
enum class BuildMode : uint8_t { Precise, Generalized };

std::shared_ptr<const Section> device_views_section(SharedLaidOutGraph laid_out, BuildMode mode = BuildMode::Precise);

/// `NC1HWC0 float16[batch, 2, 7, 7, 16]`
std::string describe_view(const LaidOutGraph& laid_out, Presenter& show, ValueId value, const Placement& placement);

}  // namespace sw
