#include "check/explain.h"

#include "graph/value_names.h"

namespace sw {
namespace {

/// The main graph's values, and then those of its subgraphs, whose names need not be unique.
void collect_values(const Model& model, GraphId graph, std::vector<ValueId>& values) {
  const std::vector<ValueId> own = values_of(model, graph);
  values.insert(values.end(), own.begin(), own.end());
  for (const NodeId node : model[graph].nodes)
    for (const GraphId subgraph : model[node].subgraphs()) collect_values(model, subgraph, values);
}

}  // namespace

ValueId find_tensor(const Model& model, std::string_view name) {
  std::vector<ValueId> values;
  collect_values(model, model.main, values);
  const ValueNames names(model, values, "tensor");
  if (const ValueId value = names.find(name)) return value;
  for (const ValueId value : values)
    if (model[value].producer && model.label(model[value].producer) == name) return value;
  return names.at(name);
}

Explanation explain(const Analysis& analysis, ValueId value) {
  Explanation found{value};
  const Tensor& tensor = analysis.facts[value];
  if (!tensor.reached) return found;
  if (certainty(analysis.facts, tensor) != SymbolKind::Input)
    found.cause = first_cause(*analysis.model, *analysis.table, analysis.facts, value);
  if (!tensor.ranked()) return found;
  const SizeOrigins tracer(*analysis.model, *analysis.table, analysis.facts);
  const auto add = [&](const Place& place) { found.traces.push_back({place, tracer.trace(place, kMaxTraceSteps)}); };
  for (int axis = 0; axis < tensor.rank(); ++axis) add({value, axis, false});
  for (int index = 0; index < std::ssize(tensor.values) && !tracer.is_constant(value); ++index)
    add({value, index, true});
  return found;
}

}  // namespace sw
