// Finds the operands of a node that were frozen at an exported size, other than a Reshape's target.
#pragma once

#include <string>
#include <vector>

#include "analysis/axis_use.h"
#include "rewrite/generalize/axis_follower.h"
#include "rewrite/generalize/regrouping.h"
#include "rewrite/generalize/uniform.h"

namespace sw {

/// Thrown at a node that cannot take the new sizes.
struct Frozen {
  NodeId node;
  std::string why;
};

class FrozenOperands {
 public:
  FrozenOperands(const Model& model, const OpTable& table, const CurrentFacts& facts, const Matcher& match,
                 const FreedSizes& freed)
      : model_(model),
        table_(table),
        facts_(facts),
        match_(match),
        freed_(freed),
        uniformity_(model, table, facts, match) {}

  /// For a node whose inputs have their facts.
  std::vector<InputRepair> repairs(NodeId node) const;

 private:
  struct TiedAxis : InputAxis {
    bool broadcasts = false;
  };
  /// The axes of several inputs that are kept as one axis of the result.
  using Tie = std::vector<TiedAxis>;

  const Tensor& operand(NodeId node, size_t index) const { return facts_[model_[node].inputs[index]]; }
  std::vector<Tie> ties(NodeId node) const;
  void stretch(NodeId node, const Tie& tie, std::vector<InputRepair>& repairs) const;
  std::vector<InputRepair> listed_sizes(NodeId node, size_t index, bool broadcasts) const;

  const Model& model_;
  const OpTable& table_;
  const CurrentFacts& facts_;
  const Matcher& match_;
  const FreedSizes& freed_;
  Uniformity uniformity_;
};

}  // namespace sw
