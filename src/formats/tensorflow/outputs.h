// The outputs of TensorFlow's operators. A GraphDef does not list a node's outputs, and a function
// body refers to them by the names in the operator's definition.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "graph/model.h"

namespace sw::tensorflow {

/// One named output, which is a list of `count` tensors.
struct OutputGroup {
  std::string_view name;  ///< Empty if it is the operator's only one.
  int64_t count = 1;
};
using OutputGroups = SmallVector<OutputGroup, 2>;

/// Absent for an operator that has a single output, or that is not known.
std::optional<OutputGroups> output_groups(const Node& node);

}  // namespace sw::tensorflow
