// Finds the operands on which a runtime's load-time inference would go wrong, once a model is annotated.
//
// It is taken to know every rank, size and element that is a number in the facts, and nothing that is a formula. Each
// node that could trouble it is run on just that, under `LoadTimeInference::strict_rules`. In the main graph these are
// the few operators on which it disagrees with a kernel. In a subgraph it is every node, because inference ignores the
// condition: with `t: [2, 5]`, `If(seq == 1) { Squeeze(t, 1) }` runs well and does not load. Code that never runs has
// no facts, so there each result is what the rehearsal itself derives.
#pragma once

#include <vector>

#include "analysis/facts.h"
#include "analysis/op_table.h"
#include "ops/load_time.h"
#include "rewrite/loading/inferred_shapes.h"

namespace sw {

/// A node's input, or if there is no node a graph's output.
struct Operand {
  GraphId graph;
  NodeId node;
  size_t index = 0;
  DType dtype = DType::Unknown;
};

/// If inference learns nothing of these operands, it neither fails nor contradicts a kernel.
std::vector<Operand> misleading_operands(const Model& model, const OpTable& table, const Facts& facts,
                                         const LoadTimeInference& inference, const Pinned& pinned);

}  // namespace sw
