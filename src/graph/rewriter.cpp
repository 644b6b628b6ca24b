#include "graph/rewriter.h"

#include <algorithm>
#include <cassert>
#include <stdexcept>

#include "graph/sort.h"
#include "graph/verifier.h"

namespace sw {
namespace {

void append_nested(const Model& model, GraphId graph, std::vector<NodeId>& nodes) {
  for (const NodeId node : model[graph].nodes) {
    if (model[node].graph != graph) continue;
    nodes.push_back(node);
    for (const GraphId subgraph : model[node].subgraphs()) append_nested(model, subgraph, nodes);
  }
}

}  // namespace

std::vector<NodeId> nested_nodes(const Model& model, GraphId graph) {
  std::vector<NodeId> nodes;
  append_nested(model, graph, nodes);
  return nodes;
}

Rewriter::Rewriter(Model& model)
    : model_(model), values_(model.values.size()), nodes_(model.nodes.size()), names_(model), constants_(model) {
  index(model.main);
}

void Rewriter::index(GraphId graph) {
  for (const ValueId input : model_[graph].inputs) values_[input].is_input = true;
  for (const NodeId id : model_[graph].nodes) {
    link(id);
    for (const GraphId subgraph : model_[id].subgraphs()) index(subgraph);
  }
  for (const ValueId output : model_[graph].outputs)
    if (output) ++values_[output].returned;
}

void Rewriter::link(NodeId node) {
  const size_t count = model_[node].inputs.size();
  nodes_[node].slots.resize(count);
  for (uint32_t i = 0; i < count; ++i) link(node, i);
  for (const NodeId first : *model_[node].after) {
    ++nodes_[first].followers;
    followers_[first].push_back(node);
  }
}

void Rewriter::link(NodeId node, uint32_t index) {
  const ValueId value = model_[node].inputs[index];
  if (!value) return;
  nodes_[node].slots[index] = static_cast<uint32_t>(values_[value].uses.size());
  values_[value].uses.push_back({node, index});
}

void Rewriter::unlink(NodeId node, uint32_t index) {
  const ValueId value = model_[node].inputs[index];
  if (!value) return;
  auto& uses = values_[value].uses;
  const uint32_t slot = nodes_[node].slots[index];
  uses[slot] = uses.back();
  nodes_[uses[slot].node].slots[uses[slot].index] = slot;
  uses.pop_back();
  release(value);
}

void Rewriter::release(ValueId value) {
  const NodeId producer = model_[value].producer;
  if (is_used_once(value)) touched_.push_back(uses(value)[0].node);
  if (producer && !is_used(value)) orphans_.push_back(producer);
}

void Rewriter::edit(NodeId node) {
  model_[node].edited = true;
  touched_.push_back(node);
}

std::vector<NodeId> Rewriter::followers(NodeId node) const {
  if (!has_followers(node)) return {};
  std::vector<NodeId> found = followers_.at(node);
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  std::erase_if(found, [&](NodeId follower) { return !model_[follower].graph; });
  return found;
}

ValueId Rewriter::add_value(GraphId graph, std::string_view name) {
  values_.add({});
  return model_.values.add({.name = name, .graph = graph});
}

NodeId Rewriter::add_node(GraphId graph, Node node) {
  node.graph = graph;
  const NodeId id = model_.nodes.add(std::move(node));
  nodes_.add({});
  model_[graph].nodes.push_back(id);
  link(id);
  uint32_t port = 0;
  for (const ValueId output : model_[id].outputs) {
    if (output) {
      model_[output].producer = id;
      model_[output].port = port;
    }
    ++port;
  }
  for (const GraphId subgraph : model_[id].subgraphs()) model_[subgraph].owner = id;
  edit(id);
  orphans_.push_back(id);
  return id;
}

GraphId Rewriter::add_graph(std::string_view name) { return model_.graphs.add({.name = name}); }

void Rewriter::add_input(GraphId graph, ValueId value) {
  model_[graph].inputs.push_back(value);
  values_[value].is_input = true;
}

void Rewriter::add_output(GraphId graph, ValueId value) {
  model_[graph].outputs.push_back(value);
  ++values_[value].returned;
}

ValueId Rewriter::intern(const Constant& constant, std::string_view hint) {
  return constants_.find_or_add(constant, [&] {
    const ValueId value = add_value(model_.main, unique_name(hint));
    model_[value].initializer = model_.storage.keep(constant);
    model_[model_.main].initializers.push_back(value);
    return value;
  });
}

ValueId Rewriter::intern(ValueId initializer) {
  return constants_.find_or_add(*model_[initializer].initializer, [&] {
    if (model_[initializer].graph != model_.main) {
      model_[initializer].graph = model_.main;
      model_[model_.main].initializers.push_back(initializer);
      has_hoisted_ = true;
    }
    return initializer;
  });
}

bool Rewriter::holds(const Constant& constant) const { return is_used(constants_.find(constant)); }

void Rewriter::set_input(NodeId node, size_t index, ValueId value) {
  if (index >= model_[node].inputs.size()) {
    model_[node].inputs.resize(index + 1);
    nodes_[node].slots.resize(index + 1);
  }
  unlink(node, static_cast<uint32_t>(index));
  model_[node].inputs[index] = value;
  link(node, static_cast<uint32_t>(index));
  edit(node);
}

void Rewriter::set_attribute(NodeId node, std::string_view name, AttributeValue value) {
  const std::span<Attribute> attributes = model_[node].attributes.edit();
  if (const auto found = std::ranges::find(attributes, name, &Attribute::name); found != attributes.end())
    *found = {name, std::move(value)};
  else
    model_[node].attributes.add({name, std::move(value)});
  edit(node);
}

void Rewriter::remove_attribute(NodeId node, std::string_view name) {
  if (!model_[node].find(name)) return;
  model_[node].attributes.erase_if([&](const Attribute& a) { return a.name == name; });
  edit(node);
}

void Rewriter::add_control_edge(NodeId first, NodeId node) {
  if (first == node || std::ranges::count(*model_[node].after, first) > 0) return;
  model_[node].after.edit().push_back(first);
  ++nodes_[first].followers;
  followers_[first].push_back(node);
  edit(node);
}

void Rewriter::move_followers(NodeId node, std::span<const NodeId> others) {
  const std::vector<NodeId> waiting = followers(node);
  followers_.erase(node);
  for (const NodeId follower : waiting) {
    nodes_[node].followers -= static_cast<uint32_t>(std::erase(model_[follower].after.edit(), node));
    edit(follower);
    for (const NodeId other : others) add_control_edge(other, follower);
  }
  orphans_.push_back(node);
}

void Rewriter::replace_uses(ValueId from, ValueId to) {
  assert(from != to);
  for (const Use use : std::exchange(values_[from].uses, {})) {
    model_[use.node].inputs[use.index] = to;
    link(use.node, use.index);
    edit(use.node);
  }
  release(from);
}

void Rewriter::take_over(ValueId value, ValueId source) {
  Value& kept = model_[value];
  Value& retired = model_[source];
  assert(kept.graph == retired.graph && kept.producer && retired.producer && !is_output(source));
  std::swap(kept.producer, retired.producer);
  std::swap(kept.port, retired.port);
  model_[kept.producer].outputs[kept.port] = value;
  model_[retired.producer].outputs[retired.port] = source;
  edit(kept.producer);
  edit(retired.producer);
  for (const Use use : uses(value)) touched_.push_back(use.node);
  replace_uses(source, value);
}

void Rewriter::hoist(GraphId subgraph) {
  const GraphId parent = model_[model_[subgraph].owner].graph;
  for (const NodeId node : std::exchange(model_[subgraph].nodes, {})) {
    if (model_[node].graph != subgraph) continue;
    model_[node].graph = parent;
    model_[parent].nodes.push_back(node);
    for (const ValueId output : model_[node].outputs)
      if (output) model_[output].graph = parent;
    touched_.push_back(node);
  }
  for (const ValueId initializer : std::exchange(model_[subgraph].initializers, {})) {
    if (model_[initializer].graph != subgraph) continue;
    model_[initializer].graph = parent;
    model_[parent].initializers.push_back(initializer);
  }
  has_hoisted_ = true;
}

void Rewriter::erase(NodeId id) {
  Node& node = model_[id];
  node.graph = {};
  for (uint32_t i = 0; i < node.inputs.size(); ++i) unlink(id, i);
  for (const NodeId first : *node.after)
    if (--nodes_[first].followers == 0) orphans_.push_back(first);
  for (const ValueId output : node.outputs)
    if (output) model_[output].graph = {};
  for (const GraphId subgraph : node.subgraphs()) {
    for (const NodeId inner : std::exchange(model_[subgraph].nodes, {}))
      if (model_[inner].graph == subgraph) erase(inner);
    for (const ValueId output : std::exchange(model_[subgraph].outputs, {})) {
      --values_[output].returned;
      release(output);
    }
    for (const auto* values : {&model_[subgraph].inputs, &model_[subgraph].initializers})
      for (const ValueId value : *values)
        if (model_[value].graph == subgraph) model_[value].graph = {};
  }
}

bool Rewriter::is_orphan(NodeId id) const {
  const Node& node = model_[id];
  return node.graph && !node.outputs.empty() && !node.has_effects && !has_followers(id) &&
         std::ranges::none_of(node.outputs, [&](ValueId v) { return v && (is_used(v) || is_input(v)); });
}

void Rewriter::erase_orphans() {
  while (!orphans_.empty()) {
    const NodeId node = orphans_.back();
    orphans_.pop_back();
    if (is_orphan(node)) erase(node);
  }
}

void Rewriter::erase_unused() {
  orphans_ = nested_nodes(model_, model_.main);
  erase_orphans();
}

void Rewriter::commit() {
  std::vector<GraphId> graphs{model_.main};
  for (const NodeId node : nested_nodes(model_, model_.main)) {
    if (model_[node].subgraphs().empty()) continue;
    for (Attribute& attribute : model_[node].attributes.edit()) {
      const auto* subgraph = std::get_if<GraphId>(&attribute.value);
      if (!subgraph) continue;
      graphs.push_back(*subgraph);
      attribute.source = {};
      model_[node].edited = true;
    }
  }
  for (const GraphId graph : graphs) drop_removed(graph);
  if (const std::optional<NodeId> node = sort_nodes(model_, graphs))
    throw std::logic_error(format("a rewrite made a cycle through {}", quote(model_.label(*node))));
  for (const GraphId graph : graphs) {
    uint32_t position = 0;
    for (const NodeId node : model_[graph].nodes) model_[node].position = position++;
  }
  constants_.clear();
  if (!std::ranges::all_of(model_[model_.main].initializers, [&](ValueId v) { return is_input(v); }))
    model_.ir_version = std::max(model_.ir_version, model_.dialect->free_initializers_since);
  // Any edit may have a subgraph read an outer value whose name it hides.
  const bool names_may_clash = std::exchange(has_hoisted_, false) || graphs.size() > 1;
  if (names_may_clash && model_.dialect->names_are_scoped) rename_clashes(model_, names_);
#ifndef NDEBUG
  for (const Flaw& flaw : structural_flaws(model_))
    if (flaw.kind == Flaw::Kind::Broken) throw std::logic_error(format("after a rewrite, {}", flaw.text));
#endif
}

void Rewriter::drop_removed(GraphId graph) {
  model_[graph].nodes.erase_if([&](NodeId node) { return model_[node].graph != graph; });
  model_[graph].initializers.erase_if([&](ValueId value) {
    if (model_[value].graph == graph && !is_used(value) && !is_input(value)) model_[value] = {};
    return model_[value].graph != graph;
  });
}

}  // namespace sw
