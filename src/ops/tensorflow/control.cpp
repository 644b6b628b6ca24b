// Control flow, and the nodes that only order or guard others. The rules of Switch, Merge and
// LoopCond say what holds of each alone: `analysis/control/switch_merge.h` knows the graph, and does better.
#include <array>

#include "analysis/control/branches.h"
#include "analysis/control/switch_merge.h"
#include "analysis/control/while_loops.h"
#include "analysis/normalize.h"
#include "analysis/sweep.h"
#include "ops/tensorflow/decode.h"

namespace sw::tensorflow {
namespace {

Tensors copies(const TensorRefs& inputs) {
  Tensors tensors;
  for (const Tensor* input : inputs) tensors.push_back(*input);
  return tensors;
}

Tensors call(Op& op, std::string_view name, Tensors arguments) {
  const Function* function = Sweep::of(op).find_function({}, name);
  if (function == nullptr) op.fail("the graph's library has no function {}", quote(name));
  const size_t parameters = op.model()[function->body].inputs.size();
  op.expect(parameters == arguments.size(), "{} takes {} inputs, not {}", quote(name), parameters, arguments.size());
  return Sweep::of(op).call(*function, op.node_id(), std::move(arguments));
}

/// A scalar is true if it is not zero, and any other tensor if it has elements.
Cond truth_of(Op& op, const Tensor& condition) {
  if (condition.ranked() && condition.rank() > 0) return ne(condition.count(), 0);
  if (condition.ranked() && condition.values.size() == 1) return ne(op.simplify(condition.values[0]), 0);
  Tensor unknown(DType::Bool, Shape());
  unknown.from_data = condition.from_data;
  return ne(unknown_element(op, unknown), 0);
}

Tensors run_one(Op& op, std::span<const Cond> guards, StringList functions) {
  return branch(op, guards, [&](int taken) { return call(op, functions[taken], copies(op.inputs(1))); }, [](int) {});
}

Tensors if_else(Op& op) {
  const Cond condition = truth_of(op, op.input(0));
  return run_one(op, std::array{condition, !condition},
                 std::array{op.attr<std::string_view>("then_branch"), op.attr<std::string_view>("else_branch")});
}

Tensors switch_case(Op& op) {
  const auto branches = op.attr<StringList>("branches");
  op.expect(!branches.empty(), "there must be a branch");
  return run_one(op, index_choices(op.element(op.input(0), "the branch index"), std::ssize(branches)), branches);
}

Tensors while_loop(Op& op) {
  if (Sweep::of(op).is_exhausted()) {
    op.unchecked("the loop was not followed");
    return {};
  }
  const auto test = [&](const Tensors& carried) {
    const Tensors results = call(op, op.attr<std::string_view>("cond"), carried);
    op.expect(results.size() == 1, "the condition must have one output");
    return truth_of(op, results[0]);
  };
  const auto trip = [&](const Tensors& carried) {
    op.expect(op.scope().assume(test(carried)), "the loop makes no trip");
    return call(op, op.attr<std::string_view>("body"), carried);
  };
  const SymbolId first_local(op.scope().symbols().count);
  Tensors results = solve_while(op, {copies(op.inputs()), test, trip}).carried;
  assume_ended(op, test(results), first_local);
  return results;
}

Tensors assertion(Op& op) {
  const Tensor& condition = op.input(0);
  op.sizes(condition, 0, "the condition");
  const Cond holds = truth_of(op, condition);
  const Constant* message = op.optional_input(1) ? op.input(1).constant : nullptr;
  const bool has_message = message && message->payload && !message->payload->strings().empty();
  const std::string reason = has_message ? format("the assertion {} must hold", quote(message->payload->strings()[0]))
                                         : "the assertion must hold";
  if (condition.from_data && !op.provably(holds))
    op.data_condition(reason);
  else
    op.require(holds, "{}", reason);
  return {};
}

Tensors nothing(Op& /*op*/) { return {}; }

}  // namespace

void add_control_ops(Operators& ops) {
  const auto call_f = [](Op& op) { return call(op, op.attr<std::string_view>("f"), copies(op.inputs())); };
  constexpr Trait kStateful = Trait::ControlFlow | Trait::Impure;
  ops.add("PartitionedCall", +call_f, Trait::ControlFlow | Trait::Call);
  ops.add("StatefulPartitionedCall", +call_f, kStateful | Trait::Call);
  ops.add("StatelessIf", if_else, Trait::ControlFlow | Trait::Branch);
  ops.add("If", if_else, kStateful | Trait::Branch);
  ops.add("StatelessCase", switch_case, Trait::ControlFlow | Trait::Branch);
  ops.add("Case", switch_case, kStateful | Trait::Branch);
  ops.add("StatelessWhile", while_loop, Trait::ControlFlow);
  ops.add("While", while_loop, kStateful);
  ops.add("IdentityN", [](Op& op) { return copies(op.inputs()); }, Trait::ControlFlow);

  const auto pass_on = [](Op& op) { return Tensors(op.output_count(), op.input(0)); };
  ops.add("Enter RefEnter Exit RefExit NextIteration RefNextIteration LoopCond Switch RefSwitch _SwitchN", +pass_on,
          Trait::ControlFlow | Trait::Forwards | Trait::AxesInPlace);
  ops.add("Merge RefMerge ControlTrigger", nothing, Trait::ControlFlow | Trait::AxesInPlace);

  ops.add("Assert", assertion);
  ops.add("NoOp", nothing);
  ops.add("PrintV2 DisableCopyOnRead", nothing, Trait::Impure);
  ops.add("Print", [](Op& op) { return op.input(0); }, Trait::Impure);
}

}  // namespace sw::tensorflow
