#include "ops/onnx/unloadable.h"

#include <algorithm>
#include <vector>

namespace sw::onnx {
namespace {

/// Whether a list of sizes is computed from what a Loop gave, with no node between that fixes its rank.
bool comes_of_loop(const Model& model, ValueId sizes) {
  constexpr size_t kMaxFollowed = 256;
  std::vector<ValueId> found{sizes};
  for (size_t next = 0; next < std::min(found.size(), kMaxFollowed); ++next) {
    const NodeId producer = found[next] ? model[found[next]].producer : NodeId();
    if (!producer) continue;
    const Node& node = model[producer];
    if (node.op == "Loop") return true;
    if (node.op == "Shape" || node.op == "Size" || node.op == "Reshape") continue;
    for (const ValueId input : node.inputs)
      if (std::ranges::count(found, input) == 0) found.push_back(input);
  }
  return false;
}

bool resizes_by_loop(const Model& model, const Node& node) {
  if (node.op == "Resize") return node.inputs.size() > 3 && comes_of_loop(model, node.inputs[3]);
  for (const GraphId graph : node.subgraphs())
    for (const NodeId inner : model[graph].nodes)
      if (resizes_by_loop(model, model[inner])) return true;
  return false;
}

}  // namespace

// The runtime's own inference has no rank for a carried value, and then finds the list of sizes empty. It forgives that
// only in the main graph.
void doubt_unloadable_subgraphs(Op& op) {
  if (!op.model()[op.node().graph].owner && resizes_by_loop(op.model(), op.node()))
    op.unchecked("the runtime may refuse to load a Resize in a subgraph whose sizes come from a Loop");
}

}  // namespace sw::onnx
