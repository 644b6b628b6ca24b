#include "rewrite/generalize/unit_axes.h"

#include <optional>
#include <vector>

#include "analysis/analyse.h"
#include "analysis/node_view.h"
#include "rewrite/workspace.h"

namespace sw {

bool loosen_unit_axes(Model& model, const OpTable& table) {
  const Facts facts = analyse(model, table, {});
  Workspace w(model, table, facts);
  bool changed = false;
  for (const NodeId node : std::vector(model[model.main].nodes)) {
    const OpDef* def = table.find(model, node);
    if (!def || !def->is_view || !def->is_view(NodeView(model, node, w.facts))) continue;
    const std::optional<Ints> shape = w.facts[w.output(node)].static_shape();
    if (!shape) continue;
    w.focus(node);
    changed |= w.replace(w.output(node), w.build->reshape(w.input(node), w.build->integers(*shape), Zero::IsSize));
  }
  w.rewriter.erase_orphans();
  w.rewriter.commit();
  return changed;
}

}  // namespace sw
