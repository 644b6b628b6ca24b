// Looks for the order of a graph's nodes in which the fewest bytes are live at once.
//
// What is live after some nodes have run depends on which they are, and not on their order. So of all the orders of one
// set only that with the lowest peak matters, and the search grows sets one node at a time. It is exact while the sets
// of one size are few, as in networks with a few branches side by side. Beyond that it keeps the most promising.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "device/device_graph.h"
#include "support/function_ref.h"

namespace sw {

/// Each root in turn, after all that it needs. `needs_of` lists a node's predecessors in the order to visit them.
std::vector<NodeId> depth_first(const Model& model, std::span<const NodeId> roots,
                                FunctionRef<SmallVector<NodeId>(NodeId)> needs_of);

/// A node of the main graph as the search sees it.
struct NodeDemand {
  int64_t scratch = 0;   ///< Bytes that are live only while it runs.
  bool is_view = false;  ///< Its first output lies on its first input.
};

/// `bytes_of` gives what a value of the main graph takes in the arena. Nodes with effects keep their order. Absent if
/// the file's order is as good as any that is found, or the graph is too large to search.
std::optional<std::vector<NodeId>> search_order(const DeviceGraph& work, FunctionRef<int64_t(ValueId)> bytes_of,
                                                FunctionRef<NodeDemand(NodeId)> demand_of);

}  // namespace sw
