// When each tensor needs its bytes under one order of the nodes, and which tensors can share them.
//
// Time is counted in ticks: one for each node, for each conversion, and for each node of a subgraph, whose ticks lie
// between two of its owner's. A node's inputs and outputs are all live at its tick.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "device/layout/assignment.h"
#include "ops/session_memory.h"

namespace sw {

using Tick = uint32_t;
/// A tensor as it is written has the index of its value. The results of the assignment's conversions follow.
using BufferId = Id<struct BufferTag>;

struct Buffer {
  ValueId value;
  int64_t bytes = 0;       ///< With the target's rounding and tail, but not aligned.
  bool is_listed = false;  ///< A run makes it, so it is no weight, variable or input of the model.
  bool is_read = false;
  Tick first = 0;
  Tick last = 0;
  BufferId alias_of;
  /// The first of the buffers that share these bytes, perhaps itself. None if they lie outside the arena.
  BufferId owner;
};

using Buffers = IdVector<BufferId, Buffer>;

BufferId buffer_of(const DeviceGraph& work, const Assignment& assignment, ValueId value, const Placement& placement);
const Placement& placement_of(const DeviceGraph& work, const Assignment& assignment, BufferId buffer);

/// The bytes that one or more buffers share. Both ticks are included.
struct Block {
  BufferId owner;
  int64_t bytes = 0;  ///< Aligned.
  Tick first = 0;
  Tick last = 0;
};

struct Lifetimes {
  std::vector<NodeId> order;
  std::vector<Tick> step_ends;  ///< The last tick of each of those nodes, its conversions included.
  Buffers buffers;
  std::vector<Block> blocks;       ///< By their first tick.
  std::vector<int64_t> live;       ///< The bytes that are live at each tick: those of blocks, and the workspace.
  std::vector<int64_t> workspace;  ///< At each tick. Only a session has any.

  /// The index in `order` of the node that a tick belongs to. Results are live until one past the end.
  size_t step_of(Tick tick) const;
  Tick peak() const;
};

/// `buffers` has each buffer's value, bytes and `is_listed`. A session decides for itself what shares bytes.
/// Throws Overflow.
Lifetimes trace_lifetimes(const DeviceGraph& work, const Assignment& assignment, std::vector<NodeId> order,
                          Buffers buffers, const SessionMemory* session = nullptr);

}  // namespace sw
