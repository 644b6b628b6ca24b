// One run of one node: its entry's arithmetic, and the bytes of the tensors that it touches.
#pragma once

#include <optional>
#include <string_view>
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
  /// All that a cost rule can read of a node. Layers repeat, and products of formulas are slow.
  struct Signature {
    const OpDef* def = nullptr;
    SmallVector<std::string_view> attributes;
    SmallVector<Expr, 24> ports;

    bool operator==(const Signature&) const = default;
    size_t hash() const;
  };

  std::optional<Signature> signature_of(NodeId id, const OpDef* def) const;
  NodeCounts count_by_cases(NodeId id, const OpDef* def, const Alternative& facts);
  NodeCounts count_plainly(NodeId id, const OpDef* def, const Alternative& facts);
  static Expr bytes_of(const Tensor& tensor, const Work::Part* part);

  const Model& model_;
  const Facts& facts_;
  HashMap<Signature, size_t> alike_;  ///< The index of its counts.
  std::vector<NodeCounts> counted_;
};

}  // namespace sw
