// A model that takes every size: it pads its inputs to a valid one, runs the original, and crops the outputs.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "ops/builder.h"
#include "rewrite/outcome.h"

namespace sw {

/// What becomes of one output that the padding reaches.
struct PaddedOutput {
  std::string name;
  std::vector<int> cropped;  ///< Axes.
  bool keeps_padding = false;
};

struct Padded : Outcome {
  std::vector<std::pair<std::string, std::string>> sizes;  ///< Each padded symbol, and the size at which it runs.
  std::vector<PaddedOutput> outputs;
};

Padded pad(Problem problem, PadWith with, Analyses& analyses);

}  // namespace sw
