#include "ops/onnx/unsafe_inlining.h"

#include <algorithm>
#include <iterator>
#include <ranges>

#include "graph/rewriter.h"
#include "ops/onnx/is_operator.h"
#include "support/hash_map.h"

namespace sw::onnx {
namespace {

bool may_be_inlined(const Node& node, const Facts& facts) {
  if (!is_operator(node, "If") || node.inputs.empty() || !node.inputs[0]) return false;
  const Tensor& condition = facts[node.inputs[0]];
  return condition.reached && (condition.constant_values() || (!condition.from_data && condition.values.empty()));
}

class Inlining {
 public:
  Inlining(const Model& model, const Facts& facts) : model_(model), facts_(facts), readers_(model.nodes.size()) {}

  std::vector<NodeId> unsafe_in(GraphId graph) {
    const SmallVector<NodeId>& nodes = model_[graph].nodes;
    if (std::ranges::none_of(nodes, [&](NodeId id) { return may_be_inlined(model_[id], facts_); })) return {};
    for (const ValueId output : model_[graph].outputs)
      if (const NodeId producer = producer_in(graph, output)) readers_[producer].stay = true;

    std::vector<NodeId> unsafe;
    for (const NodeId id : std::views::reverse(nodes)) {
      const Node& node = model_[id];
      if (node.inputs.empty()) continue;
      const bool is_folded = is_static_shape(node);
      const bool is_deleted = !is_folded && readers_[id].go && !readers_[id].stay;
      if (is_deleted) std::ranges::copy(inlined_readers_[id], std::back_inserter(unsafe));
      const bool is_inlined = may_be_inlined(node, facts_);
      if (is_inlined && readers_[id].go && graph != model_.main) unsafe.push_back(id);
      note_reads(graph, id, is_folded || is_deleted, is_inlined);
    }
    std::ranges::sort(unsafe);
    unsafe.erase(std::ranges::unique(unsafe).begin(), unsafe.end());
    return unsafe;
  }

 private:
  struct Readers {
    bool stay = false;
    bool go = false;
  };

  bool is_static_shape(const Node& node) const {
    return is_operator(node, "Shape") && node.inputs[0] && facts_[node.inputs[0]].static_shape();
  }

  NodeId producer_in(GraphId graph, ValueId value) const {
    return value && model_[value].graph == graph ? model_[value].producer : NodeId();
  }

  void note_reads(GraphId graph, NodeId id, bool goes, bool is_inlined) {
    const auto note = [&](const Node& reader, bool is_overlooked) {
      for (const ValueId input : reader.inputs) {
        const NodeId producer = producer_in(graph, input);
        if (!producer) continue;
        if (is_overlooked)
          inlined_readers_[producer].push_back(id);
        else
          (goes ? readers_[producer].go : readers_[producer].stay) = true;
      }
    };
    note(model_[id], false);
    for (const GraphId subgraph : model_[id].subgraphs())
      for (const NodeId inner : nested_nodes(model_, subgraph)) note(model_[inner], is_inlined);
  }

  const Model& model_;
  const Facts& facts_;
  IdVector<NodeId, Readers> readers_;
  HashMap<NodeId, std::vector<NodeId>> inlined_readers_;
};

}  // namespace

IdVector<GraphId, std::vector<NodeId>> unsafe_to_inline(const Model& model, const Facts& facts) {
  IdVector<GraphId, std::vector<NodeId>> unsafe(model.graphs.size());
  if (model.graphs.size() == 1) return unsafe;
  Inlining inlining(model, facts);
  for (const GraphId graph : model.graphs.ids()) unsafe[graph] = inlining.unsafe_in(graph);
  return unsafe;
}

}  // namespace sw::onnx
