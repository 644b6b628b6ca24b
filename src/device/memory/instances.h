// A function's body keeps no facts, since they differ from call to call. A memory plan needs them, so it is made for
// a model in which each call has its own copy of the function, and holds that copy's body as a subgraph.
#pragma once

#include <cstdint>

#include "device/device_graph.h"

namespace sw {

/// For analysis only: it cannot be written. The main graph's nodes and values keep their ids.
Model with_private_functions(const Model& model);

/// Whether a node with subgraphs is a call or a branch, which runs one of them once, and not a loop.
bool runs_once(const DeviceGraph& work, NodeId node);

/// The value that a parameter of such a body stands for. None for a loop's, which changes from trip to trip, and for
/// the input of any other graph.
ValueId argument_for(const DeviceGraph& work, GraphId body, size_t parameter);

}  // namespace sw
