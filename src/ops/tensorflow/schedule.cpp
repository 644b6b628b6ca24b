#include "ops/tensorflow/schedule.h"

#include "analysis/control/switch_merge.h"
#include "analysis/records.h"
#include "graph/frames.h"
#include "ops/tensorflow/lists.h"
#include "ops/tensorflow/variables.h"

namespace sw::tensorflow {
namespace {

/// A function also runs its stateful nodes, and a graph of which nothing in particular is wanted
/// also its sinks without outputs.
std::vector<NodeId> roots_of(const Sweep& sweep, GraphId graph) {
  const Model& model = sweep.model();
  const bool is_main = graph == model.main;
  std::vector<NodeId> roots;
  for (const ValueId output : is_main ? sweep.facts().outputs : model[graph].outputs.span())
    roots.push_back(model[output].producer);
  if (!is_main) {
    for (const NodeId node : model[graph].nodes) {
      const OpDef* def = sweep.table().find(model, node);
      if (model[node].outputs.empty() || (def != nullptr && def->is(Trait::Impure))) roots.push_back(node);
    }
  } else if (sweep.premises().outputs.empty()) {
    for (const NodeId sink : sinks(model, graph))
      if (model[sink].outputs.empty()) roots.push_back(sink);
  }
  return roots;
}

/// An input with a default is fed only if the user names it.
std::vector<ValueId> fed_inputs(const Sweep& sweep) {
  std::vector<ValueId> fed = sweep.model()[sweep.model().main].inputs.to_vector();
  std::erase_if(fed, [&](ValueId input) {
    return sweep.model()[input].initializer && sweep.facts()[input].dtype == DType::Unknown;
  });
  return fed;
}

}  // namespace

void schedule(Sweep& sweep, GraphId graph) {
  const Model& model = sweep.model();
  const std::vector<ValueId> fed = graph == model.main ? fed_inputs(sweep) : std::vector<ValueId>();
  const HashSet<ValueId> is_fed(fed.begin(), fed.end());
  const HashSet<NodeId> needed = needed_by(model, roots_of(sweep, graph), fed);
  std::vector<NodeId> nodes;
  for (const NodeId node : model[graph].nodes) {
    if (!needed.contains(node))
      mark_dead(sweep, node);
    else if (model[node].outputs.size() != 1 || !is_fed.contains(model[node].outputs[0]))
      nodes.push_back(node);
  }

  const References references(model, model[graph].nodes);  // An earlier run may have wanted other nodes.
  run_dataflow(sweep, nodes, [&](NodeId node) { references.visit(sweep, node); });
  if (graph != model.main) return;
  sweep.facts().tensors.change_all([](Tensor& tensor) { tensor.contents = final_contents(tensor); },
                                   [](const Tensor& tensor) { return fields_of(tensor).empty(); });
}

}  // namespace sw::tensorflow
