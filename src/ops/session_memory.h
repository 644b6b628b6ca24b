// What a framework's own runtime allocates in a run, when each tensor comes from the heap.
//
// It is told in terms of the model as it stands, although the runtime first rewrites it: a node that is fused into the
// one before writes over that one's result, and a conversion that is inserted counts as its reader's workspace.
#pragma once

#include <cstdint>
#include <optional>

#include "graph/model.h"

namespace sw {

struct KernelMemory {
  int64_t workspace = 0;      ///< Bytes that are live beside the node's inputs and outputs, while it runs.
  std::optional<int> shares;  ///< The input whose bytes output 0 takes.
  /// Whether the optimizer may put a new node in its place. The runtime's order depends on when nodes were made.
  bool may_be_replaced = false;
};

/// All amounts are the most at any allowed size.
struct SessionMemory {
  /// Given: the bytes of each value that a run reads or writes, and whether it is a weight or folded from weights.
  /// A runtime that stores a tensor in another form corrects its bytes.
  IdVector<ValueId, int64_t> bytes;
  IdVector<ValueId, bool> is_constant;

  IdVector<NodeId, KernelMemory> kernels;
  int64_t bookkeeping = 0;  ///< What a run allocates apart from any node.
};

}  // namespace sw
