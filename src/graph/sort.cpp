#include "graph/sort.h"

#include <algorithm>
#include <vector>

#include "graph/frames.h"
#include "support/hash_map.h"

namespace sw {
namespace {

/// A depth-first search that places each node once all that it needs is placed.
class Sorter {
 public:
  explicit Sorter(Model& model) : model_(model), state_(model.nodes.size()) {}

  std::optional<NodeId> sort(GraphId graph) {
    std::vector<NodeId> order;
    order.reserve(model_[graph].nodes.size());
    for (const NodeId root : model_[graph].nodes) {
      if (model_[root].graph == graph) stack_.push_back(root);
      while (!stack_.empty()) {
        const NodeId id = stack_.back();
        if (state_[id] == State::New) {
          state_[id] = State::Open;
          if (!push_needs(id)) return id;
          continue;
        }
        if (state_[id] == State::Open) order.push_back(id);
        state_[id] = State::Placed;
        stack_.pop_back();
      }
    }
    model_[graph].nodes = SmallVector<NodeId>(order);
    return std::nullopt;
  }

 private:
  enum class State : uint8_t { New, Open, Placed };

  /// False if the node needs one that is waiting for it.
  bool push_needs(NodeId id) {
    const Node& node = model_[id];
    const auto first = std::ssize(stack_);
    bool acyclic = true;
    const auto need = [&](NodeId other) {
      if (!other || state_[other] == State::Placed) return;
      if (model_[other].graph != node.graph || starts_back_edge(model_, other)) return;
      acyclic = acyclic && state_[other] == State::New;
      stack_.push_back(other);
    };
    for (const ValueId input : node.inputs)
      if (input) need(model_[input].producer);
    for (const ValueId captured : model_.captures(id)) need(model_[captured].producer);
    for (const NodeId earlier : *node.after) need(earlier);
    std::reverse(stack_.begin() + first, stack_.end());  // The first input's producer comes first.
    return acyclic;
  }

  Model& model_;
  IdVector<NodeId, State> state_;
  std::vector<NodeId> stack_;
};

}  // namespace

std::optional<NodeId> sort_nodes(Model& model, std::span<const GraphId> graphs) {
  Sorter sorter(model);
  HashSet<GraphId> sorted;
  for (const GraphId graph : graphs) {
    if (!sorted.insert(graph).second) continue;
    if (const std::optional<NodeId> on_cycle = sorter.sort(graph)) return on_cycle;
  }
  return std::nullopt;
}

std::optional<NodeId> sort_nodes(Model& model) {
  std::vector<GraphId> graphs;
  for (const GraphId graph : model.graphs.ids()) graphs.push_back(graph);
  return sort_nodes(model, graphs);
}

}  // namespace sw
