// A memory plan: an order for the nodes and an offset for every tensor, valid at every allowed size.
#pragma once

#include <cstdint>

#include "device/memory/lifetimes.h"

namespace sw {

struct Plan {
  Lifetimes lifetimes;
  IdVector<BufferId, int64_t> offsets;  ///< Of each owner. Empty in a session, where the heap decides.
  int64_t arena_bytes = 0;
  int64_t lower_bound_bytes = 0;  ///< The peak of live bytes, with every tensor at its largest.
  /// Outside the arena:
  int64_t weight_bytes = 0;
  int64_t variable_bytes = 0;
  int64_t input_bytes = 0;
  int64_t total_bytes = 0;  ///< These three and the arena.
  bool has_skipped_contents = false;

  int64_t offset(const Buffer& buffer) const { return buffer.owner ? offsets[buffer.owner] : 0; }
};

/// Throws a JobError if some size has no bound, and Overflow if the bytes add up to more than int64 holds.
Plan make_plan(const DeviceGraph& work, const Assignment& assignment);

}  // namespace sw
