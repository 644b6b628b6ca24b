// A folder of gears holds those of one `specialize`, and no others.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/problem.h"

namespace sw {

/// Writes all of them or none, and returns their paths.
std::vector<std::string> write_gears(std::span<const SharedAnalysis> gears, const std::string& folder);

}  // namespace sw
