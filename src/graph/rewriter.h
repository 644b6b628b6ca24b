// Edits a model in place, and keeps track of who reads each value and who waits for each node.
//
// It covers the main graph and its subgraphs, not function bodies. Ids stay valid through every edit,
// but adding a node or a value invalidates references into the model's arenas. Between edits the
// graphs' lists are stale and unsorted; `commit` restores them. The values that are a graph's inputs
// and outputs keep their ids, names and order.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/constant_pool.h"
#include "graph/model.h"
#include "graph/names.h"
#include "support/hash_map.h"

namespace sw {

/// Input number `index` of `node`, which may lie in a subgraph of the value's own graph.
struct Use {
  NodeId node;
  uint32_t index = 0;
};

class Rewriter {
 public:
  explicit Rewriter(Model& model);
  Rewriter(const Rewriter&) = delete;
  Rewriter& operator=(const Rewriter&) = delete;

  Model& model() const { return model_; }

  /// In no particular order, but the same on every run.
  std::span<const Use> uses(ValueId value) const { return values_[value].uses; }
  bool is_input(ValueId value) const { return values_[value].is_input; }
  /// Whether some graph returns it.
  bool is_output(ValueId value) const { return values_[value].returned > 0; }
  bool is_used(ValueId value) const { return value && (is_output(value) || !uses(value).empty()); }
  /// Whether one input of one node reads it, and no graph returns it.
  bool is_used_once(ValueId value) const { return !is_output(value) && uses(value).size() == 1; }
  /// Whether a control edge leaves it.
  bool has_followers(NodeId node) const { return nodes_[node].followers > 0; }
  std::vector<NodeId> followers(NodeId node) const;

  /// `hint`, or `hint_1` and so on: a name that no node or value has had.
  std::string_view unique_name(std::string_view hint) { return names_.unique(hint); }
  /// A value that nothing produces yet.
  ValueId add_value(GraphId graph, std::string_view name);
  /// Its outputs come from `add_value`, and it becomes the owner of its subgraphs.
  NodeId add_node(GraphId graph, Node node);
  GraphId add_graph(std::string_view name);
  void add_input(GraphId graph, ValueId value);
  void add_output(GraphId graph, ValueId value);
  /// An initializer of the main graph with these elements: one that was interned before, or a new one.
  ValueId intern(const Constant& constant, std::string_view hint);
  /// The same for an initializer of any graph, which moves to the main graph if it is the first of its kind.
  ValueId intern(ValueId initializer);
  /// Whether interning it would give an initializer that is in use.
  bool holds(const Constant& constant) const;

  /// An index past the last input adds omitted inputs up to it.
  void set_input(NodeId node, size_t index, ValueId value);

  void set_attribute(NodeId node, std::string_view name, AttributeValue value);
  void remove_attribute(NodeId node, std::string_view name);
  /// Makes `node` wait for `first`.
  void add_control_edge(NodeId first, NodeId node);
  /// Those that waited for `node` wait for `others` instead.
  void move_followers(NodeId node, std::span<const NodeId> others);

  /// Every node that reads `from` reads `to`. Graphs that return `from` go on doing so.
  void replace_uses(ValueId from, ValueId to);
  /// Has the producer of `source` write `value` instead, and its readers read that. This is how an
  /// output gets a new producer. Both lie in one graph, and `source` is no output.
  void take_over(ValueId value, ValueId source);
  /// Moves the nodes and initializers of a subgraph into the graph of its owner.
  void hoist(GraphId subgraph);

  /// Removes a node whose outputs are unused, with its subgraphs.
  void erase(NodeId node);
  /// Removes the nodes that edits have left without a reader or a follower, and then those that only
  /// they needed. A node that never had outputs stays.
  void erase_orphans();
  /// The same, for the whole model.
  void erase_unused();

  /// The nodes that were added, or whose surroundings changed, since the last call. They may repeat.
  std::vector<NodeId> take_touched() { return std::exchange(touched_, {}); }

  /// Sorts each graph, drops unused initializers, and renames what would clash. Edits may follow.
  /// A build with assertions then verifies the structure.
  void commit();

 private:
  struct ValueState {
    SmallVector<Use, 1> uses;
    uint32_t returned = 0;
    bool is_input = false;
  };
  struct NodeState {
    SmallVector<uint32_t> slots;  ///< For each input, its place in that value's `uses`.
    uint32_t followers = 0;
  };

  void index(GraphId graph);
  void link(NodeId node);
  void link(NodeId node, uint32_t index);
  void unlink(NodeId node, uint32_t index);
  void release(ValueId value);
  void edit(NodeId node);
  bool is_orphan(NodeId node) const;
  void drop_removed(GraphId graph);

  Model& model_;
  IdVector<ValueId, ValueState> values_;
  IdVector<NodeId, NodeState> nodes_;
  HashMap<NodeId, std::vector<NodeId>> followers_;  ///< May list nodes twice, and removed ones.
  std::vector<NodeId> orphans_;                     ///< Candidates only.
  std::vector<NodeId> touched_;
  NameSupply names_;
  ConstantPool constants_;
  bool has_hoisted_ = false;  ///< Whether a value has left its subgraph since the last commit.
};

/// The nodes of a graph and of its subgraphs, each owner before the nodes that it holds.
std::vector<NodeId> nested_nodes(const Model& model, GraphId graph);

}  // namespace sw
