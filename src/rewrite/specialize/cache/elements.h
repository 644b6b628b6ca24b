// Derives the elements (`two_runs.h`) of the tensors from which masks and positions are made.
//
// A float tensor's element is a flag: the tensor is 0 where that is 0, and elsewhere has values that agree. So the
// upper triangle of a constant has the element `i1 > i0`.
#pragma once

#include <optional>

#include "rewrite/specialize/cache/two_runs.h"

namespace sw::cache {

class Elements {
 public:
  /// `agrees` says so of the operands of the nodes that will be asked about.
  Elements(TwoRuns& runs, FunctionRef<bool(ValueId)> agrees) : runs_(runs), facts_(runs.facts), agrees_(agrees) {}

  /// Of an integer tensor whose facts list its values.
  std::optional<Expr> from_facts(ValueId value);
  /// Of a node's only result, from those of its operands.
  std::optional<Expr> from_operands(NodeId node);
  void record(ValueId value, Expr element) { known_.emplace(value, element); }

  /// The recorded one, or else the best that follows from its values or from its agreeing.
  std::optional<Expr> of(ValueId value);
  /// Of coordinate `k` of the tuples on a tensor's last axis.
  std::optional<Expr> coordinate(ValueId tuples, int k);

 private:
  std::optional<Expr> fitted(const Tensor& tensor, std::span<const Expr> values);
  std::optional<Expr> carried(NodeId node, int input);
  std::optional<Expr> of_copy(NodeId node);
  std::optional<Expr> of_tuples(NodeId node);
  std::optional<Expr> of_triangle(NodeId node, bool is_upper);
  std::optional<Expr> of_pair(NodeId node);
  std::optional<Expr> single_value(ValueId value) const;

  TwoRuns& runs_;
  const Facts& facts_;
  FunctionRef<bool(ValueId)> agrees_;
  HashMap<ValueId, Expr> known_;
};

}  // namespace sw::cache
