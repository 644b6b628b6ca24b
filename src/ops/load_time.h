// What a runtime infers from a model while it loads it.
//
// That inference is a second opinion on each shape, and the runtime acts on it: it refuses a model in which inference
// fails, even in code that never runs, and it plans buffers and folds constants by the sizes that it found. Where it
// disagrees with a kernel, a model works only as long as it does not see the sizes.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/facts.h"
#include "analysis/op_table.h"
#include "graph/rewriter.h"

namespace sw {

struct LoadTimeInference {
  /// A node at which inference may fail on the file as it is, although the analysis that gave these facts did not.
  std::optional<Remark> (*refused_node)(const Model&, const OpTable&, const Facts&);

  /// Whether inference, which knows the numbers in a node's inputs, fails or misses `result`, the kernel's first
  /// output.
  using Dispute = bool (*)(Op&, const Tensor& result);
  /// Null if inference and kernel agree on this node's operator for all inputs.
  Dispute (*dispute_over)(const Node&);
  /// The same operators, with rules that also fail on those inputs, and that look into every subgraph.
  OpTable (*strict_rules)(const OpTable&);

  /// Adds to `graph` a node that gives `value` as it is, but whose shape and elements inference cannot find.
  ValueId (*veil)(Rewriter&, GraphId graph, ValueId value, DType);
  bool (*is_veil)(const Node&, const Facts&);

  /// Whether inference takes the shapes of the inputs of a node's subgraphs from their declarations alone.
  bool (*forgets_shapes)(const Node&);
  /// Whether it takes the branches of a node to give equal shapes, which the kernel does not ask for.
  bool (*equates_branches)(const Model&, const Node&);
  /// An operand whose elements inference must be able to count, once it has the rank of the node's first input.
  ValueId (*counted_operand)(const Node&);
  /// The outputs of a loop's body whose inferred shapes the kernel reads when it makes no trip.
  std::span<const ValueId> (*read_without_trips)(const Model&, const Node&);
  /// The nodes of each graph that the runtime would inline wrongly if it could fold their first input.
  IdVector<GraphId, std::vector<NodeId>> (*unsafe_to_inline)(const Model&, const Facts&);

  /// The nodes whose second input its optimizer would fold wrongly in a rewritten model, and not in the original.
  std::vector<NodeId> (*misfused)(const Model&, const Facts&, const Model& original);
  /// Adds to `graph` a node that gives a list of sizes as it is, and through which the optimizer matches no pattern.
  ValueId (*shield)(Rewriter&, GraphId graph, ValueId sizes);
};

/// Null if nothing is known to be at odds in the runtime of the model's dialect.
const LoadTimeInference* load_time_inference(const Model& model);

}  // namespace sw
