#include "graph/copier.h"

#include <algorithm>

// `from_` may be the very model that grows, so nothing here holds a reference into its arenas.

namespace sw {

std::string_view Copier::rename(std::string_view name) {
  return prefix_ ? to_.unique_name(*prefix_ + std::string(name)) : name;
}

ValueId Copier::operator[](ValueId original) {
  if (!original) return {};
  if (const auto found = copies_.find(original); found != copies_.end()) return found->second;
  const Value value = from_[original];
  return copies_[original] = value.initializer ? to_.intern(*value.initializer, value.name) : ValueId();
}

ValueId Copier::define(ValueId original, GraphId graph) {
  if (!original) return {};
  if (makes_replicas() && copies_.contains(original)) return copies_.at(original);
  const ValueId copy = to_.add_value(graph, rename(from_[original].name));
  to_.model()[copy].declared = from_[original].declared;
  to_.model()[copy].quantization = from_[original].quantization;
  bind(original, copy);
  return copy;
}

void Copier::copy_nodes(GraphId graph, GraphId into) {
  const std::vector<NodeId> originals = from_[graph].nodes.to_vector();
  HashMap<NodeId, NodeId> nodes;
  for (const NodeId original : originals) {
    Node node = from_[original];
    node.after = {};
    if (!node.name.empty()) node.name = rename(node.name);
    for (ValueId& input : node.inputs) input = (*this)[input];
    node.attributes = copy_attributes(node.attributes);
    for (ValueId& output : node.outputs) output = define(output, into);
    nodes[original] = to_.add_node(into, std::move(node));
  }
  for (const NodeId original : originals)
    for (const NodeId first : std::vector(*from_[original].after))
      to_.add_control_edge(nodes.at(first), nodes.at(original));
}

GraphId Copier::copy_graph(GraphId graph) {
  const Graph original = from_[graph];
  const GraphId copy = to_.add_graph(original.name);
  if (makes_replicas()) {
    // A loop's back edge is read before its producer is copied.
    for (const NodeId node : original.nodes)
      for (const ValueId output : from_[node].outputs) define(output, copy);
  }
  for (const ValueId input : original.inputs) to_.add_input(copy, define(input, copy));
  if (makes_replicas()) {
    for (const ValueId initializer : original.initializers) {
      const ValueId value = define(initializer, copy);
      to_.model()[value].initializer = from_[initializer].initializer;
      to_.model()[copy].initializers.push_back(value);
    }
  }
  copy_nodes(graph, copy);
  for (const ValueId output : original.outputs) {
    ValueId returned = (*this)[output];
    if (!makes_replicas() && to_.model()[returned].graph != copy) {
      // Runtimes want a subgraph to define what it returns, and its initializers have moved out.
      const ValueId outer = std::exchange(returned, to_.add_value(copy, rename(from_[output].name)));
      to_.add_node(copy, {.op = from_.dialect->identity_op, .inputs = {outer}, .outputs = {returned}});
    }
    to_.add_output(copy, returned);
  }
  return copy;
}

Attributes Copier::copy_attributes(const Attributes& attributes) {
  const auto needs_copy = [](const Attribute& attribute) {
    return std::holds_alternative<AttributeRef>(attribute.value) || attribute.is_graph();
  };
  if (std::ranges::none_of(attributes, needs_copy)) return attributes;
  std::vector<Attribute> copies;
  for (Attribute attribute : attributes) {
    if (const auto* reference = std::get_if<AttributeRef>(&attribute.value); reference && resolve) {
      std::optional<Attribute> given = resolve(*reference);
      if (!given) continue;
      attribute = {.name = attribute.name, .value = std::move(given->value)};
    } else if (const auto* subgraph = std::get_if<GraphId>(&attribute.value)) {
      attribute = {.name = attribute.name, .value = copy_graph(*subgraph)};
    }
    copies.push_back(std::move(attribute));
  }
  return copies;
}

}  // namespace sw
