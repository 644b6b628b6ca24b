// A folder of gears or of pieces holds those of one run, and no others.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/problem.h"

namespace sw {

/// Whether models with external data have one data file, or one each.
enum class Weights : uint8_t { Shared, Own };

/// Writes all of them or none, as `NOUN-0`, `NOUN-1` and so on, and returns their paths.
std::vector<std::string> write_series(std::span<const SharedAnalysis> models, const std::string& folder,
                                      std::string_view noun, Weights weights);

}  // namespace sw
