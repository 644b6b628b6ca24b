#include "graph/names.h"

#include <algorithm>
#include <string>
#include <vector>

#include "support/text.h"

namespace sw {
namespace {

class ClashFinder {
 public:
  ClashFinder(Model& model, NameSupply& names) : model_(model), names_(names) {}

  void run() {
    std::vector<std::string_view> defined;
    for (const ValueId input : model_[model_.main].inputs) define(input, defined);
    for (const ValueId output : model_[model_.main].outputs) define(output, defined);
    visit(model_.main);
  }

 private:
  void define(ValueId value, std::vector<std::string_view>& defined) {
    if (!value) return;
    std::string_view& name = model_[value].name;
    if (visible_.try_emplace(name, value).first->second != value) {
      name = names_.unique(name);
      renamed_.insert(value);
    } else {
      defined.push_back(name);
    }
  }

  void visit(GraphId id) {
    const Graph& graph = model_[id];
    std::vector<std::string_view> defined;
    for (const ValueId input : graph.inputs) define(input, defined);
    for (const ValueId initializer : graph.initializers) define(initializer, defined);
    for (const NodeId node : graph.nodes)
      for (const ValueId output : model_[node].outputs) define(output, defined);

    HashSet<std::string_view> node_names;
    const auto is_renamed = [&](ValueId value) { return renamed_.contains(value); };
    for (const NodeId node_id : graph.nodes) {
      Node& node = model_[node_id];
      const bool clashes = !node.name.empty() && !node_names.insert(node.name).second;
      if (clashes) node.name = names_.unique(node.name);
      node.edited |=
          clashes || std::ranges::any_of(node.inputs, is_renamed) || std::ranges::any_of(node.outputs, is_renamed);
      for (const GraphId subgraph : node.subgraphs()) visit(subgraph);
    }
    for (const std::string_view name : defined) visible_.erase(name);
  }

  Model& model_;
  NameSupply& names_;
  HashMap<std::string_view, ValueId> visible_;
  HashSet<ValueId> renamed_;
};

}  // namespace

std::string_view NameSupply::unique(std::string_view hint) {
  if (last_suffix_.empty()) {
    last_suffix_.reserve(model_.nodes.size() + model_.values.size());
    for (const Node& node : model_.nodes) last_suffix_.try_emplace(node.name, 0);
    for (const Value& value : model_.values) last_suffix_.try_emplace(value.name, 0);
  }
  std::string name(hint);
  if (const auto taken = last_suffix_.find(hint); taken != last_suffix_.end()) {
    do name = format("{}_{}", hint, ++taken.value());
    while (last_suffix_.contains(name));
  }
  const std::string_view kept = model_.storage.keep(std::move(name));
  last_suffix_.emplace(kept, 0);
  return kept;
}

void rename_clashes(Model& model, NameSupply& names) { ClashFinder(model, names).run(); }

}  // namespace sw
