// Puts nodes in an order that they can run in: each after the producers of its inputs and of what
// its subgraphs capture, and after its control edges. A node moves only to get ahead of one that
// needs it, so a sorted graph stays as it is, at the cost of one look at each edge.
#pragma once

#include <optional>
#include <span>

#include "graph/model.h"

namespace sw {

/// Sorts `Graph::nodes` of each of these graphs, and drops removed nodes from the list. If there
/// is a cycle, gives a node on it. Sort many graphs in one call: each call costs a byte per node.
[[nodiscard]] std::optional<NodeId> sort_nodes(Model& model, std::span<const GraphId> graphs);

/// The same for every graph of the model.
[[nodiscard]] std::optional<NodeId> sort_nodes(Model& model);

}  // namespace sw
