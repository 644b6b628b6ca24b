#include "device/layout/frames.h"

#include <algorithm>

#include "graph/attributes.h"
#include "graph/switch_merge.h"
#include "support/disjoint_sets.h"

namespace sw {
namespace {

/// How many loops and branches are open where a node's results go. Branches inside a loop are not counted.
struct FrameDepth {
  int loops = 0;
  int branches = 0;

  bool is_inside() const { return loops > 0 || branches > 0; }
};

FrameDepth depth_after(Role role, FrameDepth depth) {
  if (role == Role::Enter) ++depth.loops;
  if (role == Role::Exit && depth.loops > 0) --depth.loops;
  if (role == Role::Switch && depth.loops == 0) ++depth.branches;
  if (role == Role::Merge && depth.loops == 0 && depth.branches > 0) --depth.branches;
  return depth;
}

}  // namespace

std::vector<DataflowGroup> dataflow_groups(const DeviceGraph& work) {
  const Model& model = work.model();
  if (model.dialect != Dialect::TensorFlow) return {};
  const std::vector<NodeId>& nodes = model[model.main].nodes;
  IdVector<NodeId, FrameDepth> depths(model.nodes.size());
  IdVector<NodeId, bool> is_member(model.nodes.size(), false);
  DisjointSets<NodeId> sets(model.nodes.size());
  HashMap<std::string_view, NodeId> by_frame;
  HashMap<ValueId, NodeId> by_predicate;

  for (const NodeId id : nodes) {
    const Node& node = model[id];
    FrameDepth before;
    for (const NodeId earlier : work.predecessors(id)) {
      if (!depths[earlier].is_inside()) continue;
      before = {std::max(before.loops, depths[earlier].loops), std::max(before.branches, depths[earlier].branches)};
      sets.unite(earlier, id);
    }
    const Role role = role_of(node);
    depths[id] = depth_after(role, before);
    is_member[id] = before.is_inside() || depths[id].is_inside();
    if (role == Role::Enter)
      sets.unite(id, by_frame.emplace(attribute_or<std::string_view>(node, "frame_name", {}), id).first->second);
    if (role == Role::Switch && node.inputs.size() > 1)
      sets.unite(id, by_predicate.emplace(node.inputs[1], id).first->second);
  }

  std::vector<DataflowGroup> groups;
  HashMap<NodeId, size_t> index;
  for (const NodeId id : nodes) {
    if (!is_member[id]) continue;
    const auto [entry, is_new] = index.emplace(sets.find(id), groups.size());
    DataflowGroup& group = is_new ? groups.emplace_back() : groups[entry->second];
    group.nodes.push_back(id);
    group.has_loop |= depths[id].loops > 0;
  }
  return groups;
}

}  // namespace sw
