#include "graph/functions.h"

#include <algorithm>
#include <optional>

#include "support/error.h"
#include "support/text.h"

namespace sw {
namespace {

class CallChecker {
 public:
  explicit CallChecker(const Model& model) : model_(model), functions_(model) {}

  struct Expansion {
    int64_t nodes = 0;
    int depth = 0;
  };

  Expansion expand(GraphId graph, int depth) {
    const auto [place, is_new] = expansions_.try_emplace(graph);
    if (!is_new && !place->second) throw InputError("a function calls itself, and recursion is not supported");
    if (depth + (is_new ? 0 : place->second->depth) > kMaxNesting)
      throw InputError(format("functions and subgraphs nest deeper than the limit of {}", kMaxNesting));
    if (!is_new) return *place->second;

    Expansion total{.nodes = std::ssize(model_[graph].nodes)};
    for (const NodeId id : model_[graph].nodes) {
      for (const GraphId body : bodies(model_[id])) {
        const Expansion part = expand(body, depth + 1);
        total = {total.nodes + part.nodes, std::max(total.depth, part.depth + 1)};
        if (total.nodes > std::ssize(model_.nodes) + kMaxExpandedNodes)
          throw InputError(format("function calls add more than the limit of {} nodes", kMaxExpandedNodes));
      }
    }
    return *(place->second = total);
  }

 private:
  /// The graphs that a node runs.
  SmallVector<GraphId, 2> bodies(const Node& node) const {
    SmallVector<GraphId, 2> found = node.subgraphs();
    const auto add = [&](std::string_view name) {
      if (const Function* function = functions_.find(node.domain, name, *node.overload))
        found.push_back(function->body);
    };
    add(node.op);
    if (!model_.dialect->attributes_name_functions) return found;
    for (const Attribute& attribute : node.attributes) {
      if (!may_name_callees(attribute)) continue;
      if (const auto* name = std::get_if<std::string_view>(&attribute.value)) add(*name);
      if (const auto* names = std::get_if<std::vector<std::string_view>>(&attribute.value))
        std::ranges::for_each(*names, add);
    }
    return found;
  }

  const Model& model_;
  FunctionIndex functions_;
  std::map<GraphId, std::optional<Expansion>> expansions_;  ///< Absent while a graph is being expanded.
};

}  // namespace

FunctionIndex::FunctionIndex(const Model& model) {
  for (const Function& function : model.functions)
    functions_[{function.name, function.domain, function.overload}] = &function;
}

const Function* FunctionIndex::find(std::string_view domain, std::string_view name, std::string_view overload) const {
  const auto found = functions_.find({name, domain, overload});
  return found == functions_.end() ? nullptr : found->second;
}

bool may_name_callees(const Attribute& attribute) {
  return !attribute.name.starts_with('_') && !attribute.name.ends_with("function_name");
}

void check_calls(const Model& model) {
  if (!model.functions.empty()) CallChecker(model).expand(model.main, 0);
}

}  // namespace sw
