// Flags for other tools, at sizes that are valid and that agree across inputs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "check/validity.h"

namespace sw {

/// The least, a usual and the greatest size in `space`, a part of the valid ones, with each symbol in that order. The
/// usual one is near `usual`, or else near the middle. Throws an InputError if a symbol has no greatest value, and a
/// JobError if no size is valid.
std::vector<Point> valid_corners(const Validity& validity, Space space, const std::optional<Point>& usual);

std::string trtexec_flags(const Model& model, const Facts& facts, const std::vector<Point>& corners);
/// ATC's ranges cannot tie axes or skip sizes, so these are gears.
std::string atc_flags(const Model& model, const Facts& facts, const std::vector<Point>& gears);

}  // namespace sw
