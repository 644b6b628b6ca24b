// An index map as whole-tensor operations, which is how a graph of standard operators can carry it out.
#pragma once

#include <vector>

#include "device/layout/index_map.h"

namespace sw {

enum class StepKind : uint8_t {
  Reshape,
  Pad,        ///< Appends zeros.
  Crop,       ///< Drops them.
  Transpose,  ///< Axis `i` of the result is axis `order[i]`.
  Spread,     ///< Turns the `n` elements of `axis` into `n*n`, a square with those on its diagonal.
  Collect,    ///< Takes that diagonal.
};

struct ConversionStep {
  StepKind kind = StepKind::Reshape;
  Shape from;
  Shape to;
  Ints order;
  int axis = 0;
};

using ConversionSteps = std::vector<ConversionStep>;

ConversionSteps packing_steps(const IndexMap& map);
ConversionSteps unpacking_steps(const IndexMap& map);

}  // namespace sw
