#pragma once

#include <memory>

#include "device/memory/offline_plan.h"
#include "report/report.h"

namespace sw {

/// What a plan that is written into the model saves, and its order and offsets.
std::shared_ptr<const Section> offline_plan_section(OfflinePlan plan);

}  // namespace sw
