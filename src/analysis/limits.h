// Limits: sizes above which ordinary data fails, and only special data runs.
//
// RoBERTa numbers its tokens by a running count of those that are not padding, and looks the numbers up in a table:
//
//   positions = cumsum(ids != 1) + 1        table[positions]
//
// Any length runs if enough of it is padding, so there is no requirement. To find the limit, the count is followed back
// to its input, and the integer nodes after that input are replayed with no padding in it: every element is 2. What
// the indices that come of the count then need of the sizes is a limit. That is real data, so a size past it does fail.
#pragma once

#include <optional>
#include <vector>

#include "analysis/facts.h"
#include "support/hash_map.h"

namespace sw {

class Sweep;

class Limits {
 public:
  explicit Limits(Sweep& sweep) : sweep_(sweep) {}

  void note_counter(NodeId node);
  /// Returns whether a replay is under way, which takes the condition in place of a requirement.
  bool note_bound(NodeId node, Cond fits);
  /// Records the limits of the counters in a graph that has just been visited.
  void find(GraphId graph);

 private:
  /// An input, and the value that all its elements have when none is padding.
  struct Tokens {
    ValueId input;
    int64_t value;
  };
  struct Replay {
    HashSet<NodeId> after_count;
    size_t requirements;  ///< How many there were at its start.
    std::vector<Requirement> found;
  };

  std::optional<Tokens> counted_by(NodeId counter) const;
  void try_ordinary(NodeId counter, const Tokens& tokens);

  Sweep& sweep_;
  std::vector<NodeId> counters_;
  std::optional<Replay> replay_;
};

}  // namespace sw
