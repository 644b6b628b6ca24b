// What a pass works with: one model under edit, its facts, and its dialect's matcher and builder.
//
// A pass builds an equal value and calls `replace`, which keeps all else that the old node stood
// for: an output's name, and where there are control edges its place in the order and in its branch or loop.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "analysis/current_facts.h"
#include "analysis/op_table.h"
#include "graph/rewriter.h"
#include "ops/builder.h"
#include "ops/matcher.h"

namespace sw {

/// A tensor that is empty, or whose elements were derived one by one and are all numbers.
std::optional<Constant> known_elements(const Tensor& fact);

class Workspace {
 public:
  /// The facts are those of `edited` as it is now.
  Workspace(Model& edited, const OpTable& operators, const Facts& analysed);

  Model& model;
  const OpTable& table;
  Rewriter rewriter;
  CurrentFacts facts;
  const std::unique_ptr<Matcher> match;
  const std::unique_ptr<Builder> build;
  const HashSet<NodeId> pinned;  ///< See `pinned_by_inference`.

  /// Starts work on a node: what is built from now on goes beside it, and counts as new.
  void focus(NodeId node);

  ValueId input(NodeId node, size_t index = 0) const;
  ValueId output(NodeId node) const { return model[node].outputs.empty() ? ValueId() : model[node].outputs[0]; }
  bool is(NodeId node, Trait trait) const;
  bool is_literal(ValueId value) const;
  /// The elements of a value, under its own shape, if they are fixed.
  std::optional<Constant> constant(ValueId value) const;
  bool provably_equal(Expr a, Expr b) const { return a == b || facts.scope().provably_equal(a, b); }
  bool same_shape(ValueId a, ValueId b) const;

  /// Whether a control edge, a Switch, a loop's frame or a side effect lies upstream of the node.
  bool is_gated(NodeId node) const;
  /// The producer of a value, if a pass may look through it: it is not gated, and lies in the graph in focus.
  NodeId producer(ValueId value) const;
  NodeId producer(ValueId value, Form form) const;
  /// The same for a value that one input of one node reads, and nothing else.
  NodeId sole_producer(ValueId value) const {
    return value && rewriter.is_used_once(value) ? producer(value) : NodeId();
  }

  /// Makes `with` serve for `value`, an output of the node in focus. `with` is one of that node's
  /// inputs, or new, or neither is gated. False if nothing changed, as when `with` is none.
  bool replace(ValueId value, ValueId with);
  /// The same for the output of a node that was edited to compute `value`, and so takes its name.
  void absorb(ValueId value, ValueId with);
  /// The same for each output of an equal node.
  bool merge(NodeId node, NodeId twin);

 private:
  bool is_new(NodeId node) const { return node && node.index() >= first_new_; }
  void find_gated_nodes();
  bool has_one_output(NodeId node) const { return model[node].outputs.size() == 1; }
  std::vector<NodeId> waits(NodeId node, std::span<const ValueId> still_read);
  NodeId anchor(ValueId value);
  bool can_become_output(ValueId with, ValueId output) const;
  bool can_bypass(NodeId node, ValueId value, ValueId with, std::span<const NodeId> waited) const;
  void bypass(ValueId value, ValueId with, std::vector<NodeId> waited);
  void stand_in(ValueId value, ValueId with);

  GraphId graph_;
  size_t first_new_ = 0;
  std::vector<bool> gated_;           ///< Empty if no node is.
  HashMap<ValueId, NodeId> anchors_;  ///< For outputs of Switch nodes: see `anchor`.
};

}  // namespace sw
