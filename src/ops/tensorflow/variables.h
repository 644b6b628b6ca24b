// Reference variables. A reference is a tensor that assignments change under its readers' hands, so
// nothing is known of its elements, and its shape only if no assignment can change that.
#pragma once

#include <span>

#include "analysis/sweep.h"
#include "support/hash_map.h"

namespace sw::tensorflow {

class References {
 public:
  /// `nodes` are sorted.
  References(const Model& model, std::span<const NodeId> nodes);

  /// Runs a node's rule, minding the references that it reads or gives.
  void visit(Sweep& sweep, NodeId node) const;

 private:
  bool keeps_shape(const Node& node, NodeId variable) const;

  /// The variable that each reference stands for; none if there are several that it may be.
  HashMap<ValueId, NodeId> variables_;
  /// How often each variable, or an unknown one, may be given a new shape: in a loop, many times.
  HashMap<NodeId, int> reshapings_;
};

/// Whether the node's output 0 is a reference.
bool gives_reference(const Node& node);

}  // namespace sw::tensorflow
