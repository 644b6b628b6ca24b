// TensorFlow's dataflow loops and branches have no subgraphs. This finds the nodes that each is made of.
#pragma once

#include <vector>

#include "device/device_graph.h"

namespace sw {

struct DataflowGroup {
  std::vector<NodeId> nodes;
  bool has_loop = false;
};

/// The outermost ones, of the main graph: from each Enter to its Exit, and from each Switch to its Merge.
std::vector<DataflowGroup> dataflow_groups(const DeviceGraph& work);

}  // namespace sw
