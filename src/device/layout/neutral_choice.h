// Chooses the placements of neutral nodes so that few bytes are converted at run time.
//
// A tensor costs its bytes once for each distinct placement that it is held in. Nodes start by following their
// operands. Then, for each placement in turn, a minimum cut finds the best set of nodes to move to it (an expansion
// move, after Boykov, Veksler and Zabih). Where two placements compete, that is the optimum.
#pragma once

#include <span>

#include "device/layout/assignment.h"

namespace sw {

using Permission = FunctionRef<bool(ValueId, const Placement&)>;

/// `neutral` is in the workload's order, and `assignment` holds the placements of all other nodes.
void choose_for_neutral_nodes(const DeviceGraph& work, std::span<const NodeId> neutral, Assignment& assignment,
                              Permission permits);

}  // namespace sw
