#include "device/memory/offsets.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <optional>
#include <queue>
#include <set>

namespace sw {
namespace {

/// Placing blocks by priority takes time for each pair that is live together. These keep that linear.
constexpr size_t kMaxPairs = size_t{1} << 22U;
constexpr size_t kMaxPairsPerBlock = 8;
constexpr size_t kRepairSteps = size_t{1} << 22U;
constexpr int kMaxRepairs = 64;

/// A best-fit allocator whose top grows as needed.
class Heap {
 public:
  int64_t top() const { return top_; }

  int64_t allocate(int64_t bytes) {
    const auto fit = by_size_.lower_bound({bytes, 0});
    if (fit != by_size_.end()) {
      const auto [size, offset] = *fit;
      take(by_offset_.find(offset));
      if (size > bytes) give(offset + bytes, size - bytes);
      return offset;
    }
    const int64_t offset = top_ - take_gap_ending_at(top_);
    top_ = offset + bytes;
    return offset;
  }

  void release(int64_t offset, int64_t bytes) {
    if (const auto after = by_offset_.find(offset + bytes); after != by_offset_.end()) bytes += take(after);
    const int64_t before = take_gap_ending_at(offset);
    give(offset - before, before + bytes);
  }

 private:
  using Gaps = std::map<int64_t, int64_t>;

  void give(int64_t offset, int64_t bytes) {
    by_offset_.emplace(offset, bytes);
    by_size_.emplace(bytes, offset);
  }
  int64_t take(Gaps::iterator gap) {
    const int64_t bytes = gap->second;
    by_size_.erase({bytes, gap->first});
    by_offset_.erase(gap);
    return bytes;
  }
  int64_t take_gap_ending_at(int64_t end) {
    auto gap = by_offset_.lower_bound(end);
    if (gap == by_offset_.begin()) return 0;
    --gap;
    return gap->first + gap->second == end ? take(gap) : 0;
  }

  Gaps by_offset_;
  std::set<std::pair<int64_t, int64_t>> by_size_;
  int64_t top_ = 0;
};

/// As a runtime's allocator would, in `n log n` steps however many blocks are live together.
Arena in_order_of_time(std::span<const Block> blocks) {
  Arena arena{.offsets = std::vector<int64_t>(blocks.size())};
  Heap heap;
  using Ending = std::pair<Tick, uint32_t>;
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> live;
  for (uint32_t i = 0; i < blocks.size(); ++i) {
    if (blocks[i].bytes == 0) continue;
    for (; !live.empty() && live.top().first < blocks[i].first; live.pop())
      heap.release(arena.offsets[live.top().second], blocks[live.top().second].bytes);
    arena.offsets[i] = heap.allocate(blocks[i].bytes);
    live.emplace(blocks[i].last, i);
  }
  arena.bytes = heap.top();
  return arena;
}

/// For each block, those that are live at some tick of its life.
class Conflicts {
 public:
  /// Absent if there are too many.
  static std::optional<Conflicts> of(std::span<const Block> blocks) {
    // Blocks are sorted by their first tick, so the later ones that meet a block follow it directly.
    std::vector<uint32_t> ends(blocks.size());
    size_t pairs = 0;
    for (uint32_t i = 0; i < blocks.size(); ++i) {
      ends[i] = std::ranges::upper_bound(blocks, blocks[i].last, {}, &Block::first) - blocks.begin();
      pairs += ends[i] - i - 1;
    }
    if (pairs > kMaxPairs + kMaxPairsPerBlock * blocks.size()) return std::nullopt;

    Conflicts conflicts;
    std::vector<size_t>& first = conflicts.first_;
    const auto for_each_pair = [&](const auto& visit) {
      for (uint32_t i = 0; i < blocks.size(); ++i)
        for (uint32_t j = i + 1; j < ends[i]; ++j) visit(i, j), visit(j, i);
    };
    first.resize(blocks.size() + 2);
    for_each_pair([&](uint32_t block, uint32_t) { ++first[block + 2]; });
    std::partial_sum(first.begin(), first.end(), first.begin());
    conflicts.others_.resize(2 * pairs);
    for_each_pair([&](uint32_t block, uint32_t other) { conflicts.others_[first[block + 1]++] = other; });
    return conflicts;
  }

  size_t size() const { return others_.size(); }
  std::span<const uint32_t> operator[](uint32_t block) const {
    return {others_.data() + first_[block], others_.data() + first_[block + 1]};
  }

 private:
  std::vector<size_t> first_;
  std::vector<uint32_t> others_;
};

/// Puts each block in turn into the lowest gap that those before it have left.
Arena by_priority(std::span<const Block> blocks, const Conflicts& conflicts, std::span<const uint32_t> order) {
  Arena arena{.offsets = std::vector<int64_t>(blocks.size())};
  std::vector<uint8_t> is_placed(blocks.size());
  std::vector<std::pair<int64_t, int64_t>> taken;
  for (const uint32_t i : order) {
    taken.clear();
    for (const uint32_t other : conflicts[i])
      if (is_placed[other] != 0) taken.emplace_back(arena.offsets[other], arena.offsets[other] + blocks[other].bytes);
    std::ranges::sort(taken, {}, &std::pair<int64_t, int64_t>::first);
    int64_t offset = 0;
    for (const auto& [start, end] : taken) {
      if (start - offset >= blocks[i].bytes) break;
      offset = std::max(offset, end);
    }
    arena.offsets[i] = offset;
    arena.bytes = std::max(arena.bytes, offset + blocks[i].bytes);
    is_placed[i] = 1;
  }
  return arena;
}

}  // namespace

Arena lay_out_arena(std::span<const Block> blocks, int64_t lower_bound) {
  Arena best = in_order_of_time(blocks);
  const std::optional<Conflicts> conflicts = best.bytes > lower_bound ? Conflicts::of(blocks) : std::nullopt;
  if (!conflicts) return best;

  // Largest first. Then each block that ended above the lower bound gains priority, and all are placed again.
  std::vector<double> priority;
  for (const Block& block : blocks) priority.push_back(static_cast<double>(block.bytes));
  std::vector<uint32_t> order(blocks.size());
  std::iota(order.begin(), order.end(), 0);
  const size_t repairs = std::min<size_t>(kMaxRepairs, kRepairSteps / (conflicts->size() + blocks.size()));
  for (size_t round = 0; round <= repairs && best.bytes > lower_bound; ++round) {
    std::ranges::sort(order, {}, [&](uint32_t i) { return std::pair(-priority[i], i); });
    Arena arena = by_priority(blocks, *conflicts, order);
    for (size_t i = 0; i < blocks.size(); ++i)
      if (arena.offsets[i] + blocks[i].bytes > lower_bound) priority[i] *= 2;
    if (arena.bytes < best.bytes) best = std::move(arena);
  }
  return best;
}

}  // namespace sw
