// Copies a box of elements between two arrays that order its axes differently.
#pragma once

#include <cstddef>
#include <cstdint>

#include "support/small_vector.h"

namespace sw {

/// One axis of the box. Steps count elements.
struct CopyAxis {
  int64_t count = 1;
  int64_t from_step = 0;
  int64_t to_step = 0;
};

using CopyAxes = SmallVector<CopyAxis, 8>;

/// Elements have 1, 2, 4, 8 or 16 bytes. The arrays need no alignment, and must not overlap.
void strided_copy(const std::byte* from, std::byte* to, CopyAxes axes, int element_bytes);

}  // namespace sw
