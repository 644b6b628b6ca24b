#include "analysis/control/switch_merge.h"

#include <algorithm>
#include <functional>
#include <queue>

#include "analysis/codes.h"
#include "analysis/control/branches.h"
#include "analysis/control/guards.h"
#include "analysis/control/loops.h"
#include "analysis/control/while_loops.h"
#include "analysis/records.h"
#include "graph/attributes.h"
#include "graph/frames.h"

namespace sw {
namespace {

/// A Merge of more inputs than this is not searched for a proof that only one of them is live.
constexpr size_t kMaxExclusiveInputs = 64;

/// What a loop's LoopCond does in one run through its frame.
enum class Pass : uint8_t {
  Plain,     ///< It hands its input on.
  Test,      ///< It notes the condition, and nothing behind it runs.
  Continue,  ///< It is true.
  Leave,     ///< It is false.
};

/// One run through a frame.
struct Run {
  Pass pass = Pass::Plain;
  GuardId base = Guards::kAlways;  ///< Known to hold throughout.
  Cond test = Cond(false);
  /// Steps whose turn has come, by their guard, earliest first. The dead ones are under none.
  std::map<GuardId, std::priority_queue<StepId, std::vector<StepId>, std::greater<>>> ready;
};

Cond unknown_choice(Context& cx) {
  return eq(
      cx.declare({.name = "choice", .kind = SymbolKind::Data, .declared = Bounds::between(0, 1), .is_element = true}),
      1);
}

/// Inside a branch, sizes are simplified by its guard. A view takes its input's spelling back, so that
/// a rewrite, which does not know the guard, still sees that their sizes are equal.
void keep_spelling(Sweep& sweep, NodeId id) {
  const Node& node = sweep.model()[id];
  const OpDef* def = sweep.table().find(sweep.model(), id);
  if (def == nullptr || !def->is(Trait::View) || node.inputs.empty()) return;
  Facts& facts = sweep.facts();
  std::optional<Shape> shape = facts[node.outputs[0]].shape;
  const std::optional<Shape>& given = facts[node.inputs[0]].shape;
  if (!shape || !given) return;
  auto next = shape->begin();
  for (const Expr size : *given) {
    const auto same = std::find_if(next, shape->end(), [&](Expr own) { return facts.scope.provably_equal(own, size); });
    if (same == shape->end()) continue;
    *same = size;
    next = same + 1;
  }
  facts.tensors.change(node.outputs[0], [&](Tensor& fact) { fact.shape = shape; });
}

class Dataflow {
 public:
  Dataflow(Sweep& sweep, const Frames& frames, FunctionRef<void(NodeId)> visit)
      : sweep_(sweep),
        model_(sweep.model()),
        facts_(sweep.facts()),
        frames_(frames),
        visit_(visit),
        guards_(facts_.scope),
        waiting_(frames.steps.size()) {}

  /// Gives the condition that the frame's LoopCond saw.
  Cond run_frame(FrameId frame, Pass pass, GuardId base) {
    Run run{pass, base};
    for (const StepId id : frames_.frames[frame].steps) waiting_[id] = frames_.steps[id].needs;
    for (const StepId id : frames_.frames[frame].steps)
      if (waiting_[id] == 0) run.ready[guard_of(frames_.steps[id], run)].push(id);
    // What needs no guard goes first, so that each branch is visited in few pieces.
    while (!run.ready.empty()) {
      const GuardId guard = run.ready.contains(base) ? base : run.ready.rbegin()->first;
      if (guard && guard != base)
        run_guarded(run, guard);
      else
        drain(run, guard, [&](const Step& step) { guard ? take(step, guard, run) : kill(step); });
    }
    return run.test;
  }

  /// Steps that never get a turn wait for each other: a loop's Enter needs its own Exit.
  NodeId stuck() const {
    for (const StepId id : frames_.steps.ids())
      if (waiting_[id] != 0) return frames_.steps[id].node;
    return {};
  }

 private:
  void drain(Run& run, GuardId guard, FunctionRef<void(const Step&)> action) {
    for (auto& queue = run.ready[guard]; !queue.empty();) {
      const Step& step = frames_.steps[queue.top()];
      queue.pop();
      action(step);
      for (const StepId next : step.successors)
        if (--waiting_[next] == 0) run.ready[guard_of(frames_.steps[next], run)].push(next);
    }
    run.ready.erase(guard);
  }

  void run_guarded(Run& run, GuardId guard) {
    Context cx(sweep_, frames_.steps[run.ready[guard].top()].node);
    std::vector<const Step*> taken;
    const auto take_all = [&] {
      drain(run, guard, [&](const Step& step) { take(*taken.emplace_back(&step), guard, run); });
    };
    guards_.open(guard);
    try {
      if (suppose(cx, guards_.condition(guard), take_all)) return;
    } catch (const Refuted& why) {
      facts_.findings.push_back(
          {Severity::Error, Code::InvalidNode, sweep_.blamed_node(cx.node_id()), why.what(), why.sides});
    }
    // Steps that were queued meanwhile have a guard that is now known to be false, or a dead input.
    for (const Step* step : taken) kill(*step);
    drain(run, guard, [&](const Step& step) { kill(step); });
  }

  GuardId guard_of(ValueId value) const {
    if (!facts_[value].reached) return {};
    const auto found = value_guards_.find(value);
    return found != value_guards_.end() ? found->second : guard_of(model_[value].producer);
  }
  GuardId guard_of(NodeId node) const {
    const auto found = node_guards_.find(node);
    return found == node_guards_.end() ? Guards::kAlways : found->second;
  }

  /// A Merge needs one live input, and ignores dead control edges. Any other node needs all.
  GuardId guard_of(const Step& step, const Run& run) {
    const Node& node = model_[step.node];
    GuardId guard = run.base;
    if (step.loop) {
      for (const NodeId enter : frames_.frames[step.loop].enters)
        if (attribute_or(model_[enter], "is_constant", int64_t{0}) == 0) guard = guards_.both(guard, guard_of(enter));
    } else if (step.role == Role::Merge && !is_head(node)) {
      const LiveInputs live = live_inputs(node);
      guard = live.guards.empty() ? GuardId() : guards_.both(guard, guards_.either(live.guards));
    } else if (step.role != Role::Merge && step.role != Role::Trigger) {
      for (const ValueId input : node.inputs) guard = guards_.both(guard, guard_of(input));
      for (const NodeId earlier : *node.after) guard = guards_.both(guard, guard_of(earlier));
    }
    return guard;
  }

  bool is_head(const Node& merge) const {
    return std::ranges::any_of(merge.inputs.span(), [&](ValueId input) { return is_back_edge(model_, input); });
  }

  struct LiveInputs {
    SmallVector<int> indices;
    SmallVector<GuardId> guards;
  };
  LiveInputs live_inputs(const Node& merge) const {
    LiveInputs live;
    for (int i = 0; i < std::ssize(merge.inputs); ++i) {
      if (const GuardId guard = guard_of(merge.inputs[i])) {
        live.indices.push_back(i);
        live.guards.push_back(guard);
      }
    }
    return live;
  }

  void kill(const Step& step) {
    for (const NodeId node : step.loop ? frames_.nested_nodes(step.loop) : std::vector{step.node}) {
      mark_dead(sweep_, node);
      node_guards_[node] = {};
    }
  }

  void take(const Step& step, GuardId guard, Run& run) {
    if (step.loop) return take_loop(step, guard);
    if (!guard_of(step, run)) return kill(step);
    node_guards_[step.node] = guard;
    switch (step.role) {
      case Role::None: visit_(step.node); return keep_spelling(sweep_, step.node);
      case Role::Switch: return sweep_.visit(step.node, [&](Op& op) { return route(op, guard); });
      case Role::Merge: return sweep_.visit(step.node, [&](Op& op) { return merge(op); });
      case Role::LoopCond: return sweep_.visit(step.node, [&](Op& op) { return Tensors{test(op, run)}; });
      default: return sweep_.visit(step.node);
    }
  }

  /// The element that a Switch looks at. Switches on one tensor agree, even if nothing is known of it.
  Expr selector(Op& op, int index) {
    const Tensor& tensor = op.input(index);
    op.sizes(tensor, 0, "the predicate");
    if (tensor.values.size() == 1) return tensor.values[0];
    ValueId origin = op.node().inputs[index];
    while (model_[origin].producer && model_[model_[origin].producer].op == model_.dialect->identity_op &&
           !model_[model_[origin].producer].inputs.empty())
      origin = model_[model_[origin].producer].inputs[0];
    const auto [known, is_new] = selectors_.try_emplace(origin);
    if (is_new) known.value() = op.element(tensor, "the predicate");
    return known->second;
  }

  Tensors route(Op& op, GuardId guard) {
    const Expr chosen = selector(op, 1);
    const std::vector<Cond> choices = index_choices(chosen, op.output_count());
    Tensors outputs;
    for (int port = 0; port < op.output_count(); ++port) {
      const Truth truth = op.decide(choices[port]);
      outputs.push_back(truth == Truth::False ? Tensor::unreached() : op.input(0));
      value_guards_[op.node().outputs[port]] = truth == Truth::Unknown ? guards_.narrowed(guard, choices[port]) : guard;
    }
    return outputs;
  }

  Tensors merge(Op& op) {
    if (is_head(op.node())) {
      Tensor index(DType::Int32, Shape());
      index.range = {0, op.input_count() - 1};
      return {heads_[op.node_id()], index};
    }
    const LiveInputs live = live_inputs(op.node());
    const std::vector<Cond> choices = guards_.differences(live.guards);
    const auto results = [&](size_t i) {
      return Tensors{op.input(live.indices[i]), Tensor::scalar(DType::Int32, live.indices[i])};
    };
    const SymbolId first_local = guards_.first_local(live.guards);
    Tensors joined = results(choices.size() - 1);
    for (size_t i = choices.size() - 1; i-- > 0;) {
      // Of several live inputs, any one may arrive first.
      const auto excludes = [&](Cond later) { return later == !choices[i] || !op.possibly(later && choices[i]); };
      const bool alone =
          choices.size() <= kMaxExclusiveInputs && std::all_of(&choices[i] + 1, &choices.back() + 1, excludes);
      const Cond taken = alone ? choices[i] : choices[i] && unknown_choice(op);
      const Tensors own = results(i);
      for (size_t k = 0; k < joined.size(); ++k) joined[k] = join(op, taken, own[k], joined[k], first_local);
    }
    return joined;
  }

  Tensor test(Op& op, Run& run) {
    if (run.pass == Pass::Plain) return op.input(0);
    run.test = ne(op.element(op.input(0), "the loop's condition"), 0);
    if (run.pass == Pass::Test) return Tensor::unreached();
    if (run.pass == Pass::Continue) op.expect(op.scope().assume(run.test), "the loop makes no trip");
    return Tensor::scalar(DType::Bool, run.pass == Pass::Continue ? 1 : 0);
  }

  /// What the heads of a loop get from outside, or from the trip that has just been visited.
  Tensors head_inputs(Context& cx, FrameId frame, bool back) const {
    Tensors values;
    for (const NodeId head : frames_.frames[frame].heads) {
      Tensor& value = values.emplace_back(Tensor::unreached());
      for (const ValueId input : model_[head].inputs) {
        if (is_back_edge(model_, input) != back) continue;
        value = value.reached ? join(cx, unknown_choice(cx), value, facts_[input], SymbolId(0)) : facts_[input];
      }
    }
    return values;
  }

  Cond run_loop_frame(FrameId frame, Pass pass, GuardId base, const Tensors& carried) {
    const std::vector<NodeId>& heads = frames_.frames[frame].heads;
    for (size_t i = 0; i < heads.size(); ++i) heads_[heads[i]] = carried[i];
    selectors_.clear();  // They speak of another trip.
    Cond test;
    sweep_.isolated([&] { test = run_frame(frame, pass, base); });
    return test;
  }

  void take_loop(const Step& step, GuardId guard) {
    Context cx(sweep_, step.node);
    const auto give_up = [&] {
      for (const NodeId node : frames_.nested_nodes(step.loop)) {
        node_guards_[node] = guard;
        sweep_.visit(node, [](Op&) { return Tensors(); });
      }
    };
    try {
      if (sweep_.is_exhausted()) {
        cx.unchecked("the loop was not followed");
        give_up();
      } else if (frames_.frames[step.loop].tests.size() == 1) {
        solve_tested_loop(cx, step.loop, guard);
      } else {
        solve_untested_loop(cx, step.loop, guard);
      }
    } catch (const Refuted& why) {
      facts_.findings.push_back(
          {Severity::Error, Code::InvalidNode, sweep_.blamed_node(step.node), why.what(), why.sides});
      give_up();
    } catch (const Overflow& why) {
      cx.unchecked(why.what());
      give_up();
    }
  }

  void solve_tested_loop(Context& cx, FrameId frame, GuardId guard) {
    std::vector<ValueId> values;
    for (const NodeId node : frames_.nested_nodes(frame))
      values.insert(values.end(), model_[node].outputs.begin(), model_[node].outputs.end());
    Tensors on_trips;
    const auto test = [&](const Tensors& carried) { return run_loop_frame(frame, Pass::Test, guard, carried); };
    const auto trip = [&](const Tensors& carried) {
      run_loop_frame(frame, Pass::Continue, guard, carried);
      on_trips.clear();
      for (const ValueId value : values) on_trips.push_back(facts_[value]);
      return head_inputs(cx, frame, true);
    };
    const SymbolId first_local(facts_.scope.symbols().count);
    const WhileResult result = solve_while(cx, {head_inputs(cx, frame, false), test, trip});
    assume_ended(cx, run_loop_frame(frame, Pass::Leave, guard, result.carried), first_local);
    if (!result.has_trips) return;

    // The nodes of the test run once more than the others, and their facts must hold that time too.
    const Cond on_a_trip = unknown_choice(cx);
    for (size_t i = 0; i < values.size(); ++i)
      facts_.tensors.set(values[i], join(cx, on_a_trip, on_trips[i], facts_[values[i]], first_local));
  }

  /// With no single LoopCond, all that is known is that the Exits fire on some trip.
  void solve_untested_loop(Context& cx, FrameId frame, GuardId guard) {
    const Tensors initial = head_inputs(cx, frame, false);
    const auto body = [&](Expr /*index*/, Tensors carried) {
      run_loop_frame(frame, Pass::Plain, guard, rebuild_records(std::move(carried), initial));
      return Trip{.again = unknown_choice(cx), .carried = flatten_records(head_inputs(cx, frame, true), initial)};
    };
    solve_loop(cx, {.carried = flatten_records(initial, initial), .body = body});
    cx.unchecked("the loop has no single LoopCond");
    for (const NodeId node : frames_.nested_nodes(frame))
      if (role_of(model_, node) == Role::Exit && guard_of(node))
        node_guards_[node] = guards_.narrowed(guard, unknown_choice(cx));
  }

  Sweep& sweep_;
  const Model& model_;
  Facts& facts_;
  const Frames& frames_;
  FunctionRef<void(NodeId)> visit_;
  Guards guards_;
  IdVector<StepId, uint32_t> waiting_;
  HashMap<NodeId, GuardId> node_guards_;
  HashMap<ValueId, GuardId> value_guards_;  ///< Of the outputs of Switch nodes. Others have their node's.
  HashMap<ValueId, Expr> selectors_;
  HashMap<NodeId, Tensor> heads_;
};

}  // namespace

void mark_dead(Sweep& sweep, NodeId node) {
  for (const ValueId output : sweep.model()[node].outputs) sweep.facts().tensors.set(output, Tensor::unreached());
}

std::vector<Cond> index_choices(Expr index, int count) {
  std::vector<Cond> choices;
  for (int i = 0; i + 1 < count; ++i) choices.push_back(eq(index, i));
  choices.push_back(count == 2 ? !choices[0] : lt(index, 0) || ge(index, count - 1));
  return choices;
}

void run_dataflow(Sweep& sweep, std::span<const NodeId> nodes, FunctionRef<void(NodeId)> visit) {
  if (std::ranges::all_of(nodes, [&](NodeId node) { return role_of(sweep.model(), node) == Role::None; })) {
    for (const NodeId node : nodes) visit(node);
    return;
  }
  const auto fail = [&](NodeId node, const char* why) {
    sweep.facts().findings.push_back({Severity::Error, Code::InvalidNode, sweep.blamed_node(node), why});
  };
  const Frames frames(sweep.model(), nodes);
  if (frames.misplaced) return fail(frames.misplaced, "it is not in the same loop as all of its inputs and uses");
  Dataflow dataflow(sweep, frames, visit);
  dataflow.run_frame(Frames::kRoot, Pass::Plain, Guards::kAlways);
  if (const NodeId node = dataflow.stuck()) fail(node, "its loop needs one of its own results to start");
}

}  // namespace sw
