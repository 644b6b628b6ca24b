// The arena of a runtime that plans once, for one size, and takes any offsets that the model's file gives it.
//
// Unlike in `lifetimes.h`, the model's inputs lie in the arena, nothing is folded ahead of time, and the runtime places
// kernels' scratch buffers and subgraphs' tensors itself, around those that have offsets. This follows that runtime, so
// that a plan can be held against what the runtime would do without one.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "device/device_graph.h"
#include "ops/offline_planning.h"

namespace sw {

struct OfflineArena {
  struct Place {
    ValueId value;
    int64_t offset = 0;
    int64_t bytes = 0;
    ValueId alias_of;
  };

  std::vector<NodeId> order;
  std::vector<Place> places;  ///< Of the main graph's inputs and results.
  int64_t bytes = 0;          ///< With what the runtime places around them.
  int64_t lower_bound_bytes = 0;
  int64_t in_place_nodes = 0;  ///< That write their result over an operand.
};

/// What the runtime's own planner makes of the file's order. Both throw a JobError if a tensor has no one size.
OfflineArena runtime_arena(const DeviceGraph& work, const OfflinePlanning& runtime);
/// The smallest that is found. It shares no more bytes than that takes.
OfflineArena best_arena(const DeviceGraph& work, const OfflinePlanning& runtime);

}  // namespace sw
