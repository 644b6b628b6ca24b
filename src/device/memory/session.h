// The lifetimes of tensors in a session of the framework's own runtime, which picks the order and takes each tensor
// from the heap.
#pragma once

#include "device/memory/footprint.h"
#include "device/memory/lifetimes.h"

namespace sw {

/// `buffers` has the listed buffers' bytes. Throws a JobError for a framework of whose sessions nothing is known.
SessionMemory session_memory(const DeviceGraph& work, const Buffers& buffers, Footprints& footprints);

/// Under the worse of the orders that the runtime may take. Throws Overflow.
Lifetimes session_lifetimes(const DeviceGraph& work, const Assignment& assignment, Buffers buffers,
                            const SessionMemory& memory);

}  // namespace sw
