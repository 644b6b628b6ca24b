#include "analysis/control/frames.h"

#include <algorithm>
#include <map>

#include "graph/attributes.h"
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
      if (earlier && role_of(model_[earlier]) == Role::NextIteration) return;
      const auto source = sources_.find(earlier);
      sources.push_back(source != sources_.end() ? source->second : Source{Frames::kRoot});  // Or a graph's input.
    };
    for (const ValueId input : node.inputs) note(model_[input].producer);
    std::ranges::for_each(node.after, note);

    const FrameId frame = sources.empty() ? Frames::kRoot : sources.front().frame;
    const StepId step = add_step({.node = id, .frame = frame, .role = role_of(node)});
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

}  // namespace

bool is_back_edge(const Model& model, ValueId value) {
  return model[value].producer && role_of(model[model[value].producer]) == Role::NextIteration;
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

}  // namespace sw
