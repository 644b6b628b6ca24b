#include "graph/frames.h"

#include <algorithm>
#include <map>

#include "graph/attributes.h"
#include "support/disjoint_sets.h"
#include "support/error.h"
#include "support/hash_map.h"
#include "support/text.h"

namespace sw {
namespace {

class FrameFinder {
 public:
  FrameFinder(const Model& model, Frames& found) : model_(model), found_(found) {}

  void place(NodeId id) {
    const Node& node = model_[id];
    SmallVector<Source> sources;
    const auto note = [&](NodeId earlier) {
      if (starts_back_edge(model_, earlier)) return;
      const auto source = sources_.find(earlier);
      sources.push_back(source != sources_.end() ? source->second : Source{Frames::kRoot});  // Or a graph's input.
    };
    for (const ValueId input : node.inputs) note(model_[input].producer);
    std::ranges::for_each(*node.after, note);

    const FrameId frame = sources.empty() ? Frames::kRoot : sources.front().frame;
    const StepId step = add_step({.node = id, .frame = frame, .role = role_of(model_, id)});
    for (const Source& source : sources) {
      if (source.frame != frame) found_.misplaced = id;
      if (source.step && source.frame == frame) link(source.step, step);
    }
    sources_[id] = pass_on(step);
  }

 private:
  /// Where a node's outputs arrive, and the step of that frame that gives them, if any.
  struct Source {
    FrameId frame;
    StepId step;
  };

  StepId add_step(Step step) {
    const FrameId frame = step.frame;
    return found_.frames[frame].steps.emplace_back(found_.steps.add(std::move(step)));
  }

  void link(StepId first, StepId then) {
    found_.steps[first].successors.push_back(then);
    ++found_.steps[then].needs;
  }

  Source pass_on(StepId id) {
    const Step step = found_.steps[id];
    LoopFrame& frame = found_.frames[step.frame];
    const auto from_last_trip = [&](ValueId input) { return is_back_edge(model_, input); };
    const bool is_head = std::ranges::any_of(model_[step.node].inputs.span(), from_last_trip);
    const bool needs_loop = is_head || step.role == Role::Exit || step.role == Role::NextIteration;
    if ((needs_loop && !frame.whole) || (is_head && step.role != Role::Merge)) {
      found_.misplaced = step.node;
    } else if (is_head) {
      frame.heads.push_back(step.node);
    } else if (step.role == Role::LoopCond) {
      frame.tests.push_back(step.node);
    } else if (step.role == Role::Exit) {
      return {found_.steps[frame.whole].frame, frame.whole};
    } else if (step.role == Role::Enter) {
      const FrameId inner = entered(step);
      found_.frames[inner].enters.push_back(step.node);
      link(id, found_.frames[inner].whole);
      return {inner, {}};
    }
    return {step.frame, id};
  }

  FrameId entered(const Step& enter) {
    FrameId& inner = children_[{enter.frame, attribute_or(model_[enter.node], "frame_name", std::string_view())}];
    if (inner) return inner;
    const int depth = found_.frames[enter.frame].depth + 1;
    if (depth > kMaxNesting) throw InputError(format("loops nest deeper than the limit of {}", kMaxNesting));
    inner = found_.frames.add({.depth = depth});
    found_.frames[inner].whole = add_step({.node = enter.node, .loop = inner, .frame = enter.frame});
    return inner;
  }

  const Model& model_;
  Frames& found_;
  HashMap<NodeId, Source> sources_;
  std::map<std::pair<FrameId, std::string_view>, FrameId> children_;
};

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

std::vector<NodeId> sinks(const Model& model, GraphId graph) {
  IdVector<NodeId, bool> used(model.nodes.size());
  IdVector<NodeId, int> depth(model.nodes.size());
  for (const NodeId id : model[graph].nodes) {
    const auto follow = [&](NodeId earlier) {
      if (!earlier) return;
      used[earlier] = true;
      if (!starts_back_edge(model, earlier)) depth[id] = std::max(depth[id], depth[earlier]);
    };
    for (const ValueId input : model[id].inputs) follow(model[input].producer);
    for (const NodeId earlier : *model[id].after) follow(earlier);
    const Role role = role_of(model, id);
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
    roots.insert(roots.end(), model[id].after->begin(), model[id].after->end());
  }
  return needed;
}

Frames::Frames(const Model& model, std::span<const NodeId> nodes) {
  frames.add({});
  FrameFinder finder(model, *this);
  for (const NodeId node : nodes) finder.place(node);
}

std::vector<NodeId> Frames::nested_nodes(FrameId frame) const {
  std::vector<NodeId> nodes;
  for (std::vector open{frame}; !open.empty();) {
    const FrameId next = open.back();
    open.pop_back();
    for (const StepId id : frames[next].steps) {
      if (steps[id].loop)
        open.push_back(steps[id].loop);
      else
        nodes.push_back(steps[id].node);
    }
  }
  return nodes;
}

std::vector<FrameGroup> frame_groups(const Model& model) {
  if (!model.dialect->has_frames()) return {};
  const SmallVector<NodeId>& nodes = model[model.main].nodes;
  IdVector<NodeId, FrameDepth> depths(model.nodes.size());
  IdVector<NodeId, bool> is_member(model.nodes.size(), false);
  DisjointSets<NodeId> sets(model.nodes.size());
  HashMap<std::string_view, NodeId> by_frame;
  HashMap<ValueId, NodeId> by_predicate;

  for (const NodeId id : nodes) {
    const Node& node = model[id];
    FrameDepth before;
    const auto follow = [&](NodeId earlier) {
      if (!earlier || !depths[earlier].is_inside()) return;
      before = {std::max(before.loops, depths[earlier].loops), std::max(before.branches, depths[earlier].branches)};
      sets.unite(earlier, id);
    };
    for (const ValueId input : node.inputs)
      if (input) follow(model[input].producer);
    std::ranges::for_each(*node.after, follow);
    const Role role = role_of(model, id);
    depths[id] = depth_after(role, before);
    is_member[id] = before.is_inside() || depths[id].is_inside();
    if (role == Role::Enter)
      sets.unite(id, by_frame.emplace(attribute_or<std::string_view>(node, "frame_name", {}), id).first->second);
    if (role == Role::Switch && node.inputs.size() > 1)
      sets.unite(id, by_predicate.emplace(node.inputs[1], id).first->second);
  }

  std::vector<FrameGroup> groups;
  HashMap<NodeId, size_t> index;
  for (const NodeId id : nodes) {
    if (!is_member[id]) continue;
    const auto [entry, is_new] = index.emplace(sets.find(id), groups.size());
    FrameGroup& group = is_new ? groups.emplace_back() : groups[entry->second];
    group.nodes.push_back(id);
    group.has_loop |= depths[id].loops > 0;
  }
  return groups;
}

}  // namespace sw
