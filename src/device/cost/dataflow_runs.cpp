#include "device/cost/dataflow_runs.h"

#include <algorithm>

#include "analysis/control/switch_merge.h"
#include "analysis/work.h"

namespace sw {
namespace {

/// Guards that grow past so many operations are no formula for a reader.
constexpr uint32_t kHeaviestGuard = 200;

std::optional<Cond> if_light(Cond guard) {
  return guard.weight() <= kHeaviestGuard ? std::optional(guard) : std::nullopt;
}

}  // namespace

DataflowRuns::DataflowRuns(const Model& model, const Facts& facts, GraphId graph) : model_(model), facts_(facts) {
  const SmallVector<NodeId>& nodes = model[graph].nodes;
  if (std::ranges::all_of(nodes, [&](NodeId node) { return role_of(model, node) == Role::None; })) return;
  frames_.emplace(model, nodes);
  for (const StepId id : frames_->steps.ids())
    if (!frames_->steps[id].loop) steps_.emplace(frames_->steps[id].node, id);
  for (const NodeId node : nodes)
    if (const auto step = steps_.find(node); step != steps_.end())
      liveness_[node] = derive(frames_->steps[step->second]);
}

DataflowRuns::Liveness DataflowRuns::of_node(NodeId node) const {
  const Role role = role_of(model_, node);
  if (role == Role::Enter) return {};
  // What leaves a loop is live if the loop was entered.
  if (const auto step = steps_.find(node); role == Role::Exit && step != steps_.end())
    if (const StepId whole = frames_->frames[frames_->steps[step->second].frame].whole)
      return derive(frames_->steps[whole]);
  const auto found = liveness_.find(node);
  return found == liveness_.end() ? Liveness() : found->second;
}

DataflowRuns::Liveness DataflowRuns::of_value(ValueId value) const {
  const NodeId producer = model_[value].producer;
  if (!facts_[value].reached) return {.guard = Cond(false)};
  if (!producer) return {};
  Liveness live = of_node(producer);
  if (role_of(model_, producer) != Role::Switch || !live.guard) return live;

  const Node& gate = model_[producer];
  if (gate.inputs.size() < 2) return {std::nullopt};
  if (role_of(model_, model_[gate.inputs[1]].producer) == Role::LoopCond) return {live.guard, true};
  const std::vector<Expr>& predicate = facts_[gate.inputs[1]].values;
  if (predicate.size() != 1) return {std::nullopt, live.is_in_body};
  const std::vector<Cond> choices = index_choices(predicate[0], static_cast<int>(gate.outputs.size()));
  live.guard = if_light(*live.guard && choices[model_[value].port]);
  return live;
}

/// A Merge needs one live input, any other node all of them, and a loop all that enters it.
DataflowRuns::Liveness DataflowRuns::derive(const Step& step) const {
  const bool needs_one = !step.loop && step.role == Role::Merge;
  Liveness live{.guard = Cond(!needs_one)};
  const auto add = [&](const Liveness& other) {
    live.is_in_body = live.is_in_body || other.is_in_body;
    if (!live.guard || !other.guard)
      live.guard.reset();
    else
      live.guard = if_light(needs_one ? *live.guard || *other.guard : *live.guard && *other.guard);
  };
  if (step.loop) {
    const auto is_run = [&](NodeId enter) {
      return !model_[enter].outputs.empty() && facts_[model_[enter].outputs[0]].reached;
    };
    for (const NodeId enter : frames_->frames[step.loop].enters)
      if (const auto found = liveness_.find(enter); found != liveness_.end() && is_run(enter)) add(found->second);
    return live;
  }
  const Node& node = model_[step.node];
  for (const ValueId input : node.inputs)
    if (input && !is_back_edge(model_, input)) add(of_value(input));
  if (!needs_one && step.role != Role::Trigger)
    for (const NodeId earlier : *node.after) add(of_node(earlier));
  if (needs_one && live.guard) live.guard = facts_.scope.simplify(*live.guard);
  return live;
}

std::vector<Repetition*> DataflowRuns::around(NodeId node) {
  std::vector<Repetition*> found;
  const auto own = steps_.find(node);
  if (own == steps_.end()) return found;
  for (StepId id = own->second; id;) {
    const Step& step = frames_->steps[id];
    const Liveness live = step.loop ? derive(step) : liveness_.at(node);
    if (!live.guard) throw Uncountable("the condition of its branch is unknown");
    if (!live.guard->is_true()) found.push_back(repetition(NodeId(), indicator(*live.guard)));

    id = frames_->frames[step.frame].whole;
    if (!id) break;
    // The facts know a loop by the first of its Enter nodes that is needed.
    const std::vector<NodeId>& enters = frames_->frames[step.frame].enters;
    const auto loop = std::ranges::find_if(enters, [&](NodeId enter) { return facts_.trips.contains(enter); });
    if (loop == enters.end()) throw Uncountable("its loop was not followed");
    found.push_back(repetition(*loop, facts_.trips.at(*loop) + (live.is_in_body ? 0 : 1)));
  }
  return found;
}

Repetition* DataflowRuns::repetition(NodeId owner, Expr times) {
  Repetition*& known = known_[owner][times];
  if (!known) known = &repetitions_.emplace_back(facts_, owner, times);
  return known;
}

}  // namespace sw
