#include "rewrite/generalize/unit_axes.h"

#include <optional>
#include <vector>

#include "analysis/analyse.h"
#include "analysis/node_view.h"
#include "rewrite/workspace.h"

namespace sw {

namespace {

ValueId reshaped_to(Workspace& w, ValueId x, const Ints& shape) {
  return w.build->reshape(x, w.build->integers(shape), Zero::IsSize);
}

bool loosen_view(Workspace& w, NodeId node) {
  const OpDef* def = w.table.find(w.model, node);
  if (!def || !def->is_view || !def->is_view(NodeView(w.model, node, w.facts))) return false;
  const std::optional<Ints> shape = w.facts[w.output(node)].static_shape();
  return shape && w.replace(w.output(node), reshaped_to(w, w.input(node), *shape));
}

bool loosen_operands(Workspace& w, NodeId node) {
  if (!w.is(node, Trait::Elementwise) || !w.facts[w.output(node)].ranked()) return false;
  bool changed = false;
  for (size_t index = 0; index < w.model[node].inputs.size(); ++index) {
    const Tensor operand = w.facts[w.input(node, index)];
    const int rank = w.facts[w.output(node)].rank();
    if (!operand.from_data || !operand.static_count() || operand.rank() >= rank) continue;
    Ints shape(rank - operand.rank(), 1);
    shape.append(operand.static_shape().value());
    const ValueId raised = reshaped_to(w, w.input(node, index), shape);
    if (raised) w.rewriter.set_input(node, index, raised);
    changed = changed || raised;
  }
  return changed;
}

}  // namespace

bool loosen_unit_axes(Model& model, const OpTable& table) {
  const Facts facts = analyse(model, table, {});
  Workspace w(model, table, facts);
  bool changed = false;
  for (const NodeId node : model[model.main].nodes.to_vector()) {
    w.focus(node);
    changed |= loosen_view(w, node) || loosen_operands(w, node);
  }
  w.rewriter.erase_orphans();
  w.rewriter.commit();
  return changed;
}

}  // namespace sw
