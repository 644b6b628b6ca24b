// The static/dynamic split: the main graph as clusters that a compiler can build with fixed shapes, and clusters that
// need shapes at run time. No two clusters depend on each other both ways.
#pragma once

#include <vector>

#include "device/device_graph.h"

namespace sw {

/// What makes a node dynamic.
struct DynamicCause {
  NodeId node;     ///< None for a static cluster.
  ValueId tensor;  ///< One whose shape varies, perhaps in a subgraph. None if an attribute forces it.
};

struct Cluster {
  std::vector<NodeId> nodes;
  DynamicCause cause;  ///< Of its first node that is dynamic by itself.

  bool is_dynamic() const { return static_cast<bool>(cause.node); }
};

/// In the order of their first nodes. Nodes that only supply inputs, weights or variables are in no cluster.
std::vector<Cluster> split(const DeviceGraph& work);

}  // namespace sw
