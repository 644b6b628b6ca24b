#include "graph/model.h"

#include <algorithm>
#include <deque>

#include "support/hash_map.h"

namespace sw {

const Attribute* Node::find(std::string_view attribute) const {
  const Attribute* found = std::ranges::find(attributes, attribute, &Attribute::name);
  return found == attributes.end() ? nullptr : found;
}

SmallVector<GraphId, 2> Node::find_subgraphs() const {
  SmallVector<GraphId, 2> graphs;
  for (const Attribute& attribute : attributes)
    if (const auto* subgraph = std::get_if<GraphId>(&attribute.value)) graphs.push_back(*subgraph);
  return graphs;
}

struct Storage::Store {
  std::deque<std::string> texts;
  std::deque<Constant> constants;
  std::deque<Annotation> annotations;
};

Storage::Storage() : own_(std::make_shared<Store>()) {}

Storage::Storage(const Storage& other) : own_(std::make_shared<Store>()), held_(other.held_) {
  held_.push_back(other.own_);
}

Storage& Storage::operator=(Storage other) noexcept {
  own_ = std::move(other.own_);
  held_ = std::move(other.held_);
  return *this;
}

std::string_view Storage::keep(std::string text) { return own_->texts.emplace_back(std::move(text)); }
const Constant* Storage::keep(Constant constant) { return &own_->constants.emplace_back(std::move(constant)); }
const Annotation* Storage::keep(Annotation annotation) {
  return &own_->annotations.emplace_back(std::move(annotation));
}
void Storage::hold(std::shared_ptr<const void> owner) { held_.push_back(std::move(owner)); }

int64_t Model::opset(std::string_view domain) const {
  const auto found = std::ranges::find(opsets, domain, &Opset::domain);
  return found == opsets.end() ? 0 : found->version;
}

std::string_view Model::label(NodeId id) const {
  const Node& node = nodes[id];
  if (!node.name.empty()) return node.name;
  for (const ValueId output : node.outputs)
    if (output) return values[output].name;
  return node.op;
}

std::vector<ValueId> Model::captures(NodeId id) const {
  SmallVector<GraphId, 2> inner = nodes[id].subgraphs();
  if (inner.empty()) return {};
  for (size_t i = 0; i < inner.size(); ++i)
    for (const NodeId node : graphs[inner[i]].nodes) inner.append(nodes[node].subgraphs());

  const HashSet<GraphId> inside(inner.begin(), inner.end());
  HashSet<ValueId> seen;
  std::vector<ValueId> captured;
  const auto note = [&](ValueId value) {
    if (value && !inside.contains(values[value].graph) && seen.insert(value).second) captured.push_back(value);
  };
  for (const GraphId graph : inner) {
    for (const NodeId node : graphs[graph].nodes)
      for (const ValueId input : nodes[node].inputs) note(input);
    for (const ValueId output : graphs[graph].outputs) note(output);
  }
  return captured;
}

}  // namespace sw
