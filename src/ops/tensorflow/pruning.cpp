#include <algorithm>
#include <stdexcept>

#include "formats/tensorflow/attributes.h"
#include "graph/frames.h"
#include "graph/sort.h"
#include "ops/tensorflow/rewriting.h"

namespace sw {
namespace {

class Pruner {
 public:
  Pruner(Model& model, const Facts& facts)
      : model_(model), graph_(model[model.main]), facts_(facts), dead_(model.nodes.size()), names_(model) {}

  bool run(bool outputs_are_named) {
    for (const NodeId id : graph_.nodes) dead_[id] = is_dead(id);
    std::vector<NodeId> roots;
    if (!outputs_are_named) {
      graph_.outputs.erase_if([&](ValueId output) { return !facts_[output].reached; });
      for (const NodeId sink : sinks(model_, model_.main))
        if (model_[sink].outputs.empty() && !dead_[sink]) roots.push_back(sink);
    }
    for (const ValueId output : graph_.outputs) roots.push_back(model_[output].producer);

    for (const ValueId input : graph_.inputs)
      for (const ValueId fallback : model_[model_[input].producer].inputs) roots.push_back(model_[fallback].producer);

    find_used_values();
    for (const NodeId id : graph_.nodes)
      if (!dead_[id] && role_of(model_, id) == Role::Merge) drop_dead_inputs(id);
    graph_.nodes.insert(graph_.nodes.end(), added_.begin(), added_.end());
    dead_.resize(model_.nodes.size());
    keep_only(needed_by(model_, std::move(roots), graph_.inputs));
    find_used_values();
    for (const NodeId id : graph_.nodes)
      if (!dead_[id] && role_of(model_, id) == Role::Switch) bypass_switch(id);
    if (!added_.empty() && sort_nodes(model_)) throw std::logic_error("pruning made a cycle");
    return changed_;
  }

 private:
  bool is_dead(NodeId id) const {
    const Node& node = model_[id];
    const auto unreached = [&](ValueId value) { return !facts_[value].reached; };
    if (!node.outputs.empty()) return std::ranges::all_of(node.outputs.span(), unreached);
    return role_of(model_, id) != Role::Trigger &&
           (std::ranges::any_of(node.inputs.span(), unreached) ||
            std::ranges::any_of(*node.after, [&](NodeId first) { return dead_[first]; }));
  }

  void find_used_values() {
    used_ = HashSet<ValueId>(graph_.outputs.begin(), graph_.outputs.end());
    for (const NodeId id : graph_.nodes) used_.insert(model_[id].inputs.begin(), model_[id].inputs.end());
  }

  /// Its second output numbers its inputs, so they stay while anything reads that from it.
  void drop_dead_inputs(NodeId id) {
    SmallVector<ValueId> live;
    for (const ValueId input : model_[id].inputs)
      if (facts_[input].reached) live.push_back(input);
    if (live.empty() || live.size() == model_[id].inputs.size()) return;
    if (used_.contains(model_[id].outputs[1]) && !fold_index(id)) return;
    Node& merge = model_[id];
    merge.inputs = live;
    std::erase_if(merge.after.edit(), [&](NodeId earlier) { return dead_[earlier]; });
    for (Attribute& attribute : merge.attributes.edit())
      if (attribute.name == "N") attribute = {"N", std::ssize(live)};
    merge.edited = changed_ = true;
    // A dead control edge would kill an Identity, and not a Merge.
    if (live.size() == 1 && merge.after->empty()) make_identity(merge, merge.outputs[0]);
  }

  /// Gives the index of a Merge to a constant that waits for it.
  bool fold_index(NodeId merge) {
    const ValueId index = model_[merge].outputs[1];
    const std::optional<Ints> known = facts_[index].constant_values();
    if (!known || std::ranges::count(graph_.outputs, index) > 0) return false;
    const Constant* constant = model_.storage.keep(Constant::of_integers(DType::Int32, {}, *known));
    const std::string_view name = names_.unique(format("{}/index", model_[merge].name));
    const NodeId holder = model_.nodes.add(
        {.op = "Const",
         .name = name,
         .outputs = {index},
         .after = std::vector{merge},
         .attributes = {tensorflow::type_attribute("dtype", DType::Int32, model_.storage), {"value", constant}},
         .graph = model_.main});
    model_[merge].outputs[1] = model_.values.add(model_[index]);
    model_[index] = {.name = model_.storage.keep(format("{}:0", name)), .graph = model_.main, .producer = holder};
    added_.push_back(holder);
    return true;
  }

  /// Folding has made a constant of a predicate that the facts know.
  void bypass_switch(NodeId id) {
    Node& node = model_[id];
    const Node& predicate = model_[model_[node.inputs[1]].producer];
    const auto is_wanted = [&](ValueId output) { return facts_[output].reached || used_.contains(output); };
    if (predicate.op != "Const" || std::ranges::count_if(node.outputs.span(), is_wanted) != 1) return;
    const ValueId taken = *std::ranges::find_if(node.outputs.span(), is_wanted);
    if (model_[taken].port != 0 && std::ranges::count(graph_.outputs, taken) > 0) return;  // It is known by its port.
    for (const NodeId first : *predicate.after) node.after.edit().push_back(first);
    make_identity(node, taken);
  }

  void make_identity(Node& node, ValueId output) {
    model_[output].name = model_[node.outputs[0]].name;
    model_[output].port = 0;
    for (const ValueId other : node.outputs)
      if (other != output) model_[other].graph = {};
    node.op = node.op.starts_with("Ref") ? "RefIdentity" : "Identity";
    node.inputs.resize(1);
    node.outputs = {output};
    node.attributes.erase_if([](const Attribute& a) { return a.name != "T" && a.name != "_class"; });
    node.edited = changed_ = true;
  }

  void keep_only(const HashSet<NodeId>& needed) {
    for (const NodeId id : graph_.nodes) {
      if (needed.contains(id)) continue;
      model_[id].graph = {};
      for (const ValueId output : model_[id].outputs) model_[output].graph = {};
      changed_ = true;
    }
    graph_.nodes.erase_if([&](NodeId id) { return !needed.contains(id); });
  }

  Model& model_;
  Graph& graph_;
  const Facts& facts_;
  IdVector<NodeId, bool> dead_;
  NameSupply names_;
  std::vector<NodeId> added_;
  HashSet<ValueId> used_;
  bool changed_ = false;
};

}  // namespace

bool prune_tensorflow_graph(Model& model, const Facts& facts, bool outputs_are_named) {
  return Pruner(model, facts).run(outputs_are_named);
}

}  // namespace sw
