// One run of one node: its entry's arithmetic, and the bytes of the tensors that it touches.
#pragma once

#include <vector>

#include "analysis/work.h"
#include "device/cost/cost.h"
#include "support/hash_map.h"

namespace sw {

struct NodeCounts {
  Counts counts;
  bool multiplies = false;
  std::vector<Work::Runs> bodies;
};

class NodeCounter {
 public:
  explicit NodeCounter(const Analysis& analysis) : model_(*analysis.model), facts_(analysis.facts) {}

  /// Throws `Uncountable`.
  NodeCounts count(NodeId id, const OpDef* def);

 private:
  class Alternative;

  NodeCounts count_by_cases(NodeId id, const OpDef* def, const Alternative& facts);
  NodeCounts count_plainly(NodeId id, const OpDef* def, const Alternative& facts);
  Expr bytes_of(const Tensor& tensor, const Work::Part* part);

  const Model& model_;
  const Facts& facts_;
  HashMap<const Tensor*, Expr> whole_bytes_;
};

}  // namespace sw
