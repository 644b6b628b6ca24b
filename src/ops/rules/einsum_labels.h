// The label of each axis in an einsum whose operands have their facts.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analysis/node_view.h"

namespace sw::rules {

/// A letter stands for itself. The axes of an ellipsis are negative, and count from its end as broadcasting does.
struct EinsumLabels {
  std::vector<std::vector<int>> inputs;
  std::vector<int> result;
};

/// Absent if a rank is unknown, or does not fit the equation.
std::optional<EinsumLabels> einsum_labels(const NodeView& node, std::string_view equation);

}  // namespace sw::rules
