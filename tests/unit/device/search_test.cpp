// The two searches, on seeded random inputs, against brute force.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "device/layout/min_cut.h"
#include "device/memory/offsets.h"

namespace sw {
namespace {

TEST(MinCut, FindsTheSmallestOfTheCheapestCuts) {
  constexpr uint32_t kVertices = 9;
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    FlowNetwork network;
    for (uint32_t i = 2; i < kVertices; ++i) network.add_vertex();
    std::vector<std::array<uint32_t, 3>> edges(25);
    for (auto& [from, to, capacity] : edges) {
      from = random() % kVertices;
      to = (from + 1 + random() % (kVertices - 1)) % kVertices;
      capacity = 1 + random() % 5;
      network.add_edge(from, to, capacity);
    }
    // Bit `v` of a side says whether vertex `v` is with the source. A subset is a smaller number.
    std::pair<uint32_t, uint32_t> best(UINT32_MAX, 0);
    for (uint32_t side = 1; side < 1U << kVertices; side += 4) {
      uint32_t cost = 0;
      for (const auto& [from, to, capacity] : edges) cost += (side >> from & ~side >> to & 1U) * capacity;
      best = std::min(best, {cost, side});
    }
    const std::vector<bool> side = network.source_side().value();
    for (uint32_t v = 0; v < kVertices; ++v) ASSERT_EQ(side[v], (best.second >> v & 1U) != 0) << "seed " << seed;
  }
}

std::vector<Block> random_blocks(std::mt19937& random, Tick count, Tick longest) {
  std::vector<Block> blocks;
  for (Tick tick = 0; tick < count; ++tick)
    blocks.push_back({.bytes = 64 * static_cast<int64_t>(random() % 20),
                      .first = tick,
                      .last = tick + static_cast<Tick>(random() % longest)});
  return blocks;
}

void expect_safe_and_tight(const std::vector<Block>& blocks) {
  int64_t peak = 0;
  for (const Block& at : blocks) {
    int64_t live = 0;
    for (const Block& block : blocks) live += block.first <= at.first && at.first <= block.last ? block.bytes : 0;
    peak = std::max(peak, live);
  }
  const Arena arena = lay_out_arena(blocks, peak);
  EXPECT_LE(arena.bytes, peak + peak / 4);
  for (size_t i = 0; i < blocks.size(); ++i) {
    const int64_t end = arena.offsets[i] + blocks[i].bytes;
    ASSERT_TRUE(arena.offsets[i] % 64 == 0 && end <= arena.bytes);
    for (size_t j = i + 1; j < blocks.size() && blocks[j].first <= blocks[i].last; ++j)
      if (std::max(arena.offsets[i], arena.offsets[j]) < std::min(end, arena.offsets[j] + blocks[j].bytes))
        FAIL() << "blocks " << i << " and " << j << " overlap";
  }
}

TEST(Offsets, LiveBlocksNeverOverlap) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    expect_safe_and_tight(random_blocks(random, 60, 2 + seed % 12));
  }
}

TEST(Offsets, HoldsWithTooManyPairsToList) {
  std::mt19937 random(1);
  expect_safe_and_tight(random_blocks(random, 4000, 6000));
}

}  // namespace
}  // namespace sw
