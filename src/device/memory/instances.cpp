#include "device/memory/instances.h"

#include <algorithm>

#include "graph/copier.h"
#include "graph/functions.h"
#include "support/text.h"

namespace sw {
namespace {

/// The attribute under which a node that is itself a call holds the body.
constexpr std::string_view kBody = "function";

/// The caller's attribute, or else the function's default. A graph has one owner, so a reference to one stays.
std::optional<Attribute> given_for(AttributeRef reference, const Node& caller, const Function& function) {
  const auto fallback = std::ranges::find(function.attributes, reference.name, &Attribute::name);
  const Attribute* given = caller.find(reference.name);
  if (!given && fallback != function.attributes.end()) given = &*fallback;
  if (!given || std::holds_alternative<std::monostate>(given->value)) return std::nullopt;
  const bool stays = given->is_graph() || std::holds_alternative<AttributeRef>(given->value);
  return stays ? Attribute{.value = reference} : *given;
}

class Instantiator {
 public:
  explicit Instantiator(const Model& model) : original_(model), model_(model), functions_(model) {}

  Model run() {
    instantiate_calls(model_.main);
    return std::move(model_);
  }

 private:
  void instantiate_calls(GraphId graph) {
    for (const NodeId id : model_[graph].nodes.to_vector()) {
      Node node = model_[id];
      const size_t attributes = node.attributes.size();
      if (const Function* function = functions_.callee(node)) {
        Function& copy = instantiate(*function, id, node, kBody);
        node.overload = copy.overload = model_.storage.keep(format("{}#{}", copy.overload, copy.body.index()));
      }
      if (model_.dialect->attributes_name_functions)
        for (size_t i = 0; i < attributes; ++i) redirect(id, node, i);
      const SmallVector<GraphId, 2> subgraphs = node.subgraphs();
      model_[id] = std::move(node);
      for (const GraphId subgraph : subgraphs) instantiate_calls(subgraph);
    }
  }

  /// TensorFlow's control flow names its functions in attributes.
  void redirect(NodeId id, Node& node, size_t index) {
    Attribute attribute = node.attributes[index];
    if (!may_name_callees(attribute)) return;
    const auto rename = [&](std::string_view& name) {
      if (const Function* function = functions_.find({}, name)) {
        Function& copy = instantiate(*function, id, node, attribute.name);
        name = copy.name = model_.storage.keep(format("{}#{}", name, copy.body.index()));
      }
    };
    if (auto* name = std::get_if<std::string_view>(&attribute.value)) rename(*name);
    if (auto* names = std::get_if<std::vector<std::string_view>>(&attribute.value))
      for (std::string_view& name : *names) rename(name);
    node.attributes.edit()[index] = std::move(attribute);
  }

  /// A lookup by name finds the first attribute, so one that is added last hides none.
  Function& instantiate(const Function& function, NodeId id, Node& caller, std::string_view attribute) {
    Copier copier(original_, rewriter_);
    copier.resolve = [&](AttributeRef reference) { return given_for(reference, caller, function); };
    const GraphId body = copier.copy_graph(function.body);
    model_[body].owner = id;
    caller.attributes.add({attribute, body});
    Function& copy = model_.functions.emplace_back(function);
    copy.body = body;
    return copy;
  }

  const Model& original_;
  Model model_;
  Rewriter rewriter_{model_};
  FunctionIndex functions_;
};

}  // namespace

Model with_private_functions(const Model& model) {
  check_calls(model);
  return Instantiator(model).run();
}

bool runs_once(const DeviceGraph& work, NodeId node) {
  return work.has(node, Trait::Branch | Trait::Call) || work.model()[node].find(kBody) != nullptr;
}

ValueId argument_for(const DeviceGraph& work, GraphId body, size_t parameter) {
  const NodeId owner = work.model()[body].owner;
  if (!owner || !runs_once(work, owner)) return {};
  const Node& call = work.model()[owner];
  const size_t port = parameter + (work.has(owner, Trait::Branch) ? 1 : 0);
  return port < call.inputs.size() ? call.inputs[port] : ValueId();
}

}  // namespace sw
