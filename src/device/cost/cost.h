// The arithmetic and the memory traffic of one run, as formulas of the symbols.
//
// Each operator's entry counts one run of a node (`analysis/work.h`). A node inside a branch then counts where the
// branch is taken, and one inside a loop once for each trip. What cannot be counted is listed, and is in no sum.
#pragma once

#include <span>
#include <vector>

#include "analysis/problem.h"

namespace sw {

struct Counts {
  Expr macs;
  Expr other;
  Expr bytes_read;
  Expr bytes_written;
  Expr parameters;  ///< Elements of weights. Each counts once, for the first node that reads it.

  bool operator==(const Counts&) const = default;
};

struct NodeCost {
  NodeId node;
  Counts counts;            ///< Over the whole run, without the nodes of its subgraphs.
  bool multiplies = false;  ///< It is a product, if only of empty tensors.
};

struct Cost {
  SharedAnalysis analysis;      ///< Its scope has the symbols of the counts.
  std::vector<NodeCost> nodes;  ///< Those of every graph that cost anything, in the order in which they run.
  std::vector<Remark> uncounted;
  Counts total;  ///< Of `nodes`.
  Expr parameter_bytes;

  bool is_complete() const { return uncounted.empty(); }
};

/// The problem with a body of its own for each call of a function, whose facts `count_cost` needs.
Problem for_counting(Problem problem);

/// It may add symbols to the scope, for sums over trips that have no closed form. Throws a JobError if a total does not
/// fit in 64 bits.
Cost count_cost(SharedAnalysis analysis);

Expr sum_of(std::span<const NodeCost* const> nodes, Expr Counts::* count);
Counts sum_of(std::span<const NodeCost* const> nodes);

}  // namespace sw
