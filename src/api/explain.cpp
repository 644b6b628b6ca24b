#include "api/analysis.h"
#include "graph/value_names.h"
#include "report/explanation.h"
#include "shapewright/check.h"

namespace shapewright {
namespace {

/// The main graph's values, and then those of its subgraphs, whose names need not be unique.
void collect_values(const sw::Model& model, sw::GraphId graph, std::vector<sw::ValueId>& values) {
  const std::vector<sw::ValueId> own = values_of(model, graph);
  values.insert(values.end(), own.begin(), own.end());
  for (const sw::NodeId node : model[graph].nodes)
    for (const sw::GraphId subgraph : model[node].subgraphs()) collect_values(model, subgraph, values);
}

/// Messages name nodes, so a node's name stands for its first result.
sw::ValueId find_tensor(const sw::Model& model, std::string_view name) {
  std::vector<sw::ValueId> values;
  collect_values(model, model.main, values);
  const sw::ValueNames names(model, values, "tensor");
  if (const sw::ValueId value = names.find(name)) return value;
  for (const sw::ValueId value : values)
    if (model[value].producer && model.label(model[value].producer) == name) return value;
  return names.at(name);
}

}  // namespace

Explanation explain(const Model& model, std::string_view tensor, const Options& options) {
  const sw::ValueId value = find_tensor(*model.internal(), tensor);
  sw::Report report = sw::start_report(sw::analyse(sw::make_problem(model, options)));
  const auto section = std::make_shared<const sw::Explanation>(*report.analysis, value);
  sw::Presenter show(report.model(), report.facts());
  std::string dot = section->dot(show);
  report.sections.push_back(section);
  return {Report(std::move(report)), std::move(dot)};
}

}  // namespace shapewright
