// Slices whose bounds move with the cache, out of a tensor that is the same in both runs (`two_runs.h`).
//
// GPT-2 takes its causal mask from a stored triangle, as `table[past : past + seq, : past + seq]`. Without its unused
// part, the long run's slice lies `unused` further along both axes than the short run's. They agree because each
// diagonal of the table holds one value.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "rewrite/specialize/cache/two_runs.h"

namespace sw::cache {

struct Window {
  ValueId table;
  uint64_t displaced = 0;  ///< A bit for each axis along which the two slices lie apart.
  bool is_prefix = true;   ///< Both start at the same place, and the long run's only reaches further.

  static uint64_t bit_of(int axis) { return uint64_t{1} << static_cast<unsigned>(axis); }
  bool is_prefix_on(int axis) const { return is_prefix && displaced == bit_of(axis); }
};

/// The first index that a Slice takes on each axis, if all its steps are 1.
std::optional<Exprs> slice_starts(const TwoRuns& runs, NodeId slice);

class Windows {
 public:
  explicit Windows(const TwoRuns& runs) : runs_(runs) {}

  /// A slice of `data`, which is itself the window `outer` or else agrees.
  std::optional<Window> cut(ValueId data, const std::optional<Window>& outer, const Exprs& starts,
                            const Tensor& result) const;
  bool agrees(const Window& window);

 private:
  const TwoRuns& runs_;
  std::map<std::pair<ValueId, uint64_t>, bool> tested_;
};

}  // namespace sw::cache
