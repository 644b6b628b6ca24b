// Proves that the masked start of a cache cannot change a model's results (`two_runs.h` has the terms).
//
// One sweep relates each tensor of the long run to that of the short run. In an attention layer:
//
//   keys    = Concat(past_keys, new_keys)   agrees; the unused part is any ordinary numbers
//   scores  = MatMul(queries, keys^T)       agrees, since the product keeps the padded axis
//   bias    = Where(mask, 0, -3.4e38)       agrees; the unused part is negligible, since the mask is 0 there
//   weights = Softmax(scores + bias)        agrees; the unused part is 0
//   result  = MatMul(weights, values)       agrees, since each unused term is 0 times a finite number
//
// A node agrees along an axis that its entry says it keeps. Any other use of a padded axis needs a rule here, and
// without one the proof fails at that node. It takes for granted that activations are ordinary, that masks hold 0 and
// 1, that positions are not negative, and that a token which is not masked attends to some position.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/rewriter.h"
#include "options/caches.h"
#include "rewrite/specialize/cache/two_runs.h"

namespace sw::cache {

struct Obstacle {
  NodeId node;
  std::string reason;
};

/// A tensor that does not agree only because it counts tokens from the length of the cache: it holds
/// `past + offset`, `past + offset + 1` and so on, perhaps in each row of a batch.
struct Counted {
  int64_t offset = 0;
  /// If it is instead a slice of its producer's input 0, with those indices on this axis.
  std::optional<int> sliced_axis;
  bool has_rows = false;  ///< More than one, along axis 0.
};

struct Proof {
  std::optional<Obstacle> obstacle;
  /// The proof holds once these operands are computed from given positions. Each is counted, or is computed from
  /// counted tensors and from ones that agree.
  std::vector<Use> positional;
  HashMap<ValueId, Counted> counted;
  HashSet<ValueId> from_counted;
};

/// `tokens` is how many positions a run adds. Each input that has a padded axis and is no cache is taken as a mask.
Proof prove(TwoRuns& runs, std::span<const Cache> caches, int64_t tokens);

}  // namespace sw::cache
