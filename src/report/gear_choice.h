// The gears that were chosen for a histogram, and the arithmetic that padding to them wastes.
#pragma once

#include <memory>
#include <string>

#include "device/gears/choose.h"
#include "report/report.h"

namespace sw {

std::shared_ptr<const Section> gear_choice_section(GearChoice choice);

/// Another tool's flags for the gears, under the key `flags`.
std::shared_ptr<const Section> gear_flags_section(std::string flags);

}  // namespace sw
