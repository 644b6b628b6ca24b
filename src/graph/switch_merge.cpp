#include "graph/switch_merge.h"

#include <algorithm>

namespace sw {

Role role_of(const Node& node) {
  const std::string_view op = node.op.starts_with("Ref") ? node.op.substr(3) : node.op;
  if (op == "Switch" || op == "_SwitchN") return Role::Switch;
  if (op == "Merge") return Role::Merge;
  if (op == "Enter") return Role::Enter;
  if (op == "Exit") return Role::Exit;
  if (op == "NextIteration") return Role::NextIteration;
  if (op == "LoopCond") return Role::LoopCond;
  return op == "ControlTrigger" ? Role::Trigger : Role::None;
}

std::vector<NodeId> sinks(const Model& model, GraphId graph) {
  IdVector<NodeId, bool> used(model.nodes.size());
  IdVector<NodeId, int> depth(model.nodes.size());
  for (const NodeId id : model[graph].nodes) {
    const auto follow = [&](NodeId earlier) {
      if (!earlier) return;
      used[earlier] = true;
      if (role_of(model[earlier]) != Role::NextIteration) depth[id] = std::max(depth[id], depth[earlier]);
    };
    for (const ValueId input : model[id].inputs) follow(model[input].producer);
    for (const NodeId earlier : model[id].after) follow(earlier);
    const Role role = role_of(model[id]);
    if (role == Role::Enter) ++depth[id];
    if (role == Role::Exit) --depth[id];
  }
  std::vector<NodeId> found;
  for (const NodeId id : model[graph].nodes)
    if (!used[id] && depth[id] <= 0) found.push_back(id);
  return found;
}

HashSet<NodeId> needed_by(const Model& model, std::vector<NodeId> roots, std::span<const ValueId> fed) {
  HashSet<NodeId> needed;
  for (const ValueId value : fed)
    if (const NodeId producer = model[value].producer; producer && model[producer].outputs.size() == 1)
      needed.insert(producer);
  while (!roots.empty()) {
    const NodeId id = roots.back();
    roots.pop_back();
    if (!id || !needed.insert(id).second) continue;
    for (const ValueId input : model[id].inputs) roots.push_back(model[input].producer);
    roots.insert(roots.end(), model[id].after.begin(), model[id].after.end());
  }
  return needed;
}

}  // namespace sw
