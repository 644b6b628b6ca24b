// Gives blocks offsets so that no two overlap while both are live. The problem is NP-hard, so several heuristics try.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "device/memory/lifetimes.h"

namespace sw {

struct Arena {
  int64_t bytes = 0;
  std::vector<int64_t> offsets;  ///< For each block: a sum of blocks' bytes, and so aligned as they are.
};

/// `blocks` are in the order of their first ticks. The search ends early if it reaches `lower_bound`.
Arena lay_out_arena(std::span<const Block> blocks, int64_t lower_bound);

}  // namespace sw
