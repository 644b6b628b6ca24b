#include "graph/verifier.h"

#include <utility>

#include "graph/frames.h"
#include "support/hash_map.h"
#include "support/text.h"

namespace sw {
namespace {

/// Walks the graphs in the order in which they are written, and resolves names as a reader will.
class StructureVerifier {
 public:
  explicit StructureVerifier(const Model& model)
      : model_(model), is_defined_(model.values.size()), has_run_(model.nodes.size()) {}

  std::vector<Flaw> run() {
    if (names_are_scoped()) visible_.reserve(model_.values.size());
    visit(model_.main);
    if (names_are_scoped())
      for (const Function& function : model_.functions) visit(function.body);
    return std::move(flaws_);
  }

 private:
  /// A name, and the value of an enclosing graph that it stood for before, if any.
  using Bindings = std::vector<std::pair<std::string_view, ValueId>>;

  /// If not, a use is written as the name of its producer and a port.
  bool names_are_scoped() const { return model_.dialect->names_are_scoped; }

  void broken(std::string text) { flaws_.push_back({Flaw::Kind::Broken, std::move(text)}); }
  void clash(std::string text) { flaws_.push_back({Flaw::Kind::Clash, std::move(text)}); }

  void visit(GraphId id) {
    const Graph& graph = model_[id];
    const Bindings hidden = names_are_scoped() ? bind_names(id) : Bindings();
    for (const ValueId input : graph.inputs) is_defined_[input.index()] = true;
    for (const ValueId initializer : graph.initializers) is_defined_[initializer.index()] = true;

    HashSet<std::string_view> node_names;
    node_names.reserve(graph.nodes.size());
    for (const NodeId node : graph.nodes) {
      if (!model_[node].graph) continue;
      const std::string_view name = model_[node].name;
      if (!name.empty() && !node_names.insert(name).second) clash(format("two nodes are named {}", quote(name)));
      visit(node);
    }
    for (const ValueId output : graph.outputs)
      if (const char* fault = output ? fault_of_use(output) : nullptr)
        broken(format("graph {} returns {}, {}", quote(graph.name), quote(model_[output].name), fault));

    for (const auto& [name, outer] : hidden) visible_[name] = outer;
  }

  void visit(NodeId id) {
    const Node& node = model_[id];
    if (has_run_[id.index()]) broken(format("node {} is listed twice", quote(model_.label(id))));
    size_t place = 0;
    for (const ValueId input : node.inputs) {
      if (!input) continue;
      const char* fault = fault_of_use(input);
      if (!fault && !spells(node, input, place)) fault = "under a name that it no longer has";
      if (fault) broken(format("node {} reads {}, {}", quote(model_.label(id)), quote(model_[input].name), fault));
    }
    for (const NodeId first : *node.after)
      if (!has_run_[first.index()] && !is_back_edge(first))
        broken(format("node {} waits for {}, which does not come before it", quote(model_.label(id)),
                      quote(model_.label(first))));
    for (const GraphId subgraph : node.subgraphs()) visit(subgraph);

    for (uint32_t port = 0; port < node.outputs.size(); ++port) {
      const ValueId output = node.outputs[port];
      if (!output) continue;
      if (model_[output].producer != id || model_[output].port != port || !spells(node, output, place))
        broken(format("node {} does not write its output {}", quote(model_.label(id)), quote(model_[output].name)));
      is_defined_[output.index()] = true;
    }
    has_run_[id.index()] = true;
  }

  /// Makes all of a graph's names visible at once, since a reader prefers even a later one to an outer one.
  Bindings bind_names(GraphId id) {
    Bindings hidden;
    const auto bind = [&](ValueId value) {
      const std::string_view name = model_[value].name;
      const ValueId other = std::exchange(visible_[name], value);
      if (other == value) return;
      hidden.emplace_back(name, other);
      if (other && model_[other].graph == id)
        broken(format("two tensors of one graph are named {}", quote(name)));
      else if (other && model_[value].producer && is_defined_[other.index()])
        clash(format("a node of a subgraph writes {}, which is the name of an outer tensor", quote(name)));
    };
    for (const ValueId input : model_[id].inputs) bind(input);
    for (const ValueId initializer : model_[id].initializers) bind(initializer);
    for (const NodeId node : model_[id].nodes)
      for (const ValueId output : model_[node].outputs)
        if (output && model_[node].graph) bind(output);
    return hidden;
  }

  /// Null if a use at this place finds the value.
  const char* fault_of_use(ValueId value) const {
    if (names_are_scoped()) {
      const auto found = visible_.find(model_[value].name);
      if (found == visible_.end() || !found->second) return "which is not defined there";
      if (found->second != value) return "but that name means another tensor there";
    }
    const bool is_ready = is_defined_[value.index()] || is_back_edge(model_[value].producer);
    return is_ready ? nullptr : "which nothing has produced by then";
  }

  bool is_back_edge(NodeId from) const { return from && model_[from].graph && starts_back_edge(model_, from); }

  /// A node that is not marked as edited is written as the bytes that it was read from, which must then hold the name.
  /// Names tend to come in order, so the search starts at the `place` of the last one.
  bool spells(const Node& node, ValueId value, size_t& place) const {
    if (node.edited || node.source.empty() || model_.dialect->values_are_numbered) return true;
    const NodeId producer = model_[value].producer;
    const std::string_view name = names_are_scoped() || !producer ? model_[value].name : model_[producer].name;
    place = node.source.find(name, place);
    if (place == std::string_view::npos) place = node.source.find(name);
    return place != std::string_view::npos;
  }

  const Model& model_;
  HashMap<std::string_view, ValueId> visible_;
  std::vector<bool> is_defined_;
  std::vector<bool> has_run_;
  std::vector<Flaw> flaws_;
};

}  // namespace

std::vector<Flaw> structural_flaws(const Model& model) { return StructureVerifier(model).run(); }

}  // namespace sw
