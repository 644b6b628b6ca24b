#include "analysis/calls.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace sw {

FunctionIndex::FunctionIndex(const Model& model) : model_(model) {
  for (const Function& function : model.functions)
    functions_[{function.name, function.domain, function.overload}] = &function;
  if (!functions_.empty()) expand(model.main, 0);
}

const Function* FunctionIndex::find(std::string_view domain, std::string_view name, std::string_view overload) const {
  const auto found = functions_.find({name, domain, overload});
  return found == functions_.end() ? nullptr : found->second;
}

SmallVector<const Function*> FunctionIndex::callees(const Node& node) const {
  SmallVector<const Function*> found;
  const auto add = [&](std::string_view name) {
    if (const Function* function = find(node.domain, name, node.overload)) found.push_back(function);
  };
  add(node.op);
  if (model_.dialect != Dialect::TensorFlow) return found;
  for (const Attribute& attribute : node.attributes) {
    if (attribute.name.starts_with('_') || attribute.name.ends_with("function_name")) continue;
    if (const auto* name = std::get_if<std::string_view>(&attribute.value)) add(*name);
    if (const auto* names = std::get_if<std::vector<std::string_view>>(&attribute.value))
      std::ranges::for_each(*names, add);
  }
  return found;
}

FunctionIndex::Expansion FunctionIndex::expand(GraphId graph, int depth) {
  const auto [place, is_new] = expansions_.try_emplace(graph);
  if (!is_new && !place->second) throw InputError("a function calls itself, and recursion is not supported");
  if (depth + (is_new ? 0 : place->second->depth) > kMaxNesting)
    throw InputError(format("functions and subgraphs nest deeper than the limit of {}", kMaxNesting));
  if (!is_new) return *place->second;

  Expansion total{.nodes = std::ssize(model_[graph].nodes)};
  for (const NodeId id : model_[graph].nodes) {
    SmallVector<GraphId, 2> inner = model_[id].subgraphs();
    for (const Function* callee : callees(model_[id])) inner.push_back(callee->body);
    for (const GraphId body : inner) {
      const Expansion part = expand(body, depth + 1);
      total = {total.nodes + part.nodes, std::max(total.depth, part.depth + 1)};
      if (total.nodes > kMaxExpandedNodes)
        throw InputError(format("function calls expand to more than the limit of {} nodes", kMaxExpandedNodes));
    }
  }
  return *(place->second = total);
}

}  // namespace sw
