#include "rewrite/generalize/composites.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "graph/attributes.h"
#include "graph/quantization.h"
#include "graph/rewriter.h"

namespace sw {
namespace {

bool can_give_way(const Model& model, const OpTable& table, NodeId id) {
  const Node& call = model[id];
  const OpDef* def = table.find(model, id);
  if (!def || !def->is(Trait::Call) || call.subgraphs().size() != 1 || call.has_effects) return false;
  const Graph& body = model[call.subgraphs()[0]];
  const auto can_serve = [&](ValueId a, ValueId b) { return a && b && same_quantization(model[a], model[b]); };
  const auto is_own = [&](ValueId output) {
    return model[output].producer && std::ranges::count(body.outputs, output) == 1;
  };
  // Only its place in the list orders a node with state, and other schemes of quantization refer to the subgraph.
  const auto can_move = [&](NodeId node) {
    const OpDef* inner = table.find(model, node);
    return inner && (!inner->is(Trait::Impure) || inner->is(Trait::Call));
  };
  const auto has_scheme = [&](ValueId value) {
    return model[value].quantization && model[value].quantization->details;
  };
  return std::ranges::equal(call.inputs, body.inputs, can_serve) &&
         std::ranges::equal(call.outputs, body.outputs, can_serve) && std::ranges::all_of(body.outputs, is_own) &&
         std::ranges::all_of(nested_nodes(model, call.subgraphs()[0]), can_move) &&
         std::ranges::none_of(body.initializers, has_scheme);
}

/// Whether two calls agree in their attributes of text, which hold the name and options that a delegate goes by.
bool are_alike(const Node& a, const Node& b) {
  return a.op == b.op && std::ranges::all_of(a.attributes, [&](const Attribute& attribute) {
           return attribute_or(a, attribute.name, std::string_view()) ==
                  attribute_or(b, attribute.name, std::string_view());
         });
}

}  // namespace

NodeId composite_around(const Model& model, const OpTable& table, NodeId node) {
  if (!node) return {};
  while (model[model[node].graph].owner) node = model[model[node].graph].owner;
  return can_give_way(model, table, node) ? node : NodeId();
}

void inline_composites(Model& model, const OpTable& table, NodeId call) {
  std::vector<std::pair<NodeId, std::vector<ValueId>>> results;
  for (const NodeId node : model[model.main].nodes)
    if (are_alike(model[call], model[node]) && can_give_way(model, table, node))
      results.emplace_back(node, std::exchange(model[model[node].subgraphs()[0]].outputs, {}).to_vector());

  Rewriter rewriter(model);
  for (const auto& [node, outputs] : results) {
    const GraphId body = model[node].subgraphs()[0];
    rewriter.hoist(body);
    for (size_t i = 0; i < model[body].inputs.size(); ++i)
      rewriter.replace_uses(model[body].inputs[i], model[node].inputs[i]);
    for (size_t port = 0; port < outputs.size(); ++port) rewriter.take_over(model[node].outputs[port], outputs[port]);
    rewriter.erase(node);
  }
  rewriter.commit();
}

}  // namespace sw
