// Layout-neutral operators: those that can work on device tensors as they lie, whatever the layout.
//
// An operator is neutral under a placement if it is elementwise, its broadcasts survive blocking, and it keeps the
// padding zero or the target can zero it again.
#pragma once

#include <optional>

#include "device/device_graph.h"

namespace sw {

struct NeutralUse {
  SmallVector<Placement, 2> inputs;
  Placement output;
};

/// Whether the node is neutral under any placement but the plain one.
bool may_be_neutral(const DeviceGraph& work, NodeId node);

/// The placements that such a node uses if it follows a neighbour's. Absent if it is not neutral under that.
std::optional<NeutralUse> follow(const DeviceGraph& work, NodeId node, const Placement& neighbour);

}  // namespace sw
