// Subgraphs, variables and tables. Values pass by position, and a subgraph captures nothing.
#include <array>

#include "analysis/control/branches.h"
#include "analysis/control/while_loops.h"
#include "analysis/normalize.h"
#include "analysis/sweep.h"
#include "formats/litert/litert.h"
#include "ops/litert/decode.h"
#include "ops/rules/costs.h"

namespace sw::litert {
namespace {

Tensors arguments(const Op& op, int first = 0) {
  Tensors tensors;
  for (const Tensor* input : op.inputs(first)) tensors.push_back(*input);
  return tensors;
}

Tensors run(Op& op, std::string_view subgraph, Tensors inputs) {
  return Sweep::of(op).run(op.attr<GraphId>(subgraph), std::move(inputs));
}

Cond truth_of(Op& op, const Tensor& condition) {
  op.expect(condition.dtype == DType::Bool || condition.dtype == DType::Unknown, "the condition must be bool");
  return ne(op.element(condition, "the condition"), 0);
}

Tensors if_else(Op& op) {
  constexpr std::array<std::string_view, 2> kBranches{"then", "else"};
  const Cond condition = truth_of(op, op.input(0));
  const auto skip = [&](int which) { Sweep::of(op).skip(op.attr<GraphId>(kBranches[which])); };
  const auto take = [&](int which) {
    Tensors results = run(op, kBranches[which], arguments(op, 1));
    op.expect(std::ssize(results) == op.output_count(), "each branch must give every output");
    return results;
  };
  return branch(op, std::array{condition, !condition}, take, skip);
}

/// The solver tests the first values, those after some trip, and the last. The facts that stay in the condition's graph
/// must hold for them all, so it is analysed once more, knowing only the sizes that no trip changes.
void describe_condition(Op& op, bool has_trips) {
  const Graph& body = op.model()[op.attr<GraphId>("body")];
  Tensors any = arguments(op);
  for (size_t i = 0; i < any.size() && has_trips; ++i) {
    const Tensor& next = op.facts()[body.outputs[i]];
    Tensor& tensor = any[i] = any[i].like();
    tensor.from_data = true;
    if (!tensor.ranked() || !next.ranked() || tensor.rank() != next.rank()) tensor.shape.reset();
    for (int axis = 0; tensor.ranked() && axis < tensor.rank(); ++axis)
      if (!op.provably_equal(tensor.size(axis), next.size(axis))) (*tensor.shape)[axis] = op.unknown_size();
  }
  LedgerMark mark(Sweep::of(op).facts());
  run(op, "cond", std::move(any));
  mark.take_back_all();
}

Tensors while_loop(Op& op) {
  Sweep& sweep = Sweep::of(op);
  const Tensors carried = arguments(op);
  const GraphId body = op.attr<GraphId>("body");
  if (sweep.is_exhausted()) {
    op.unchecked("the loop was not followed");
    for (const GraphId graph : op.node().subgraphs()) sweep.skip(graph);
    return Tensors(op.output_count());
  }
  const auto test = [&](const Tensors& values) {
    const Tensors results = run(op, "cond", values);
    op.expect(results.size() == 1, "the condition must have one output");
    return truth_of(op, results[0]);
  };
  const auto trip = [&](const Tensors& values) {
    op.expect(op.scope().assume(test(values)), "the loop makes no trip");
    return sweep.run(body, values);
  };
  const SymbolId first_local(op.scope().symbols().count);
  WhileResult result = solve_while(op, {carried, test, trip});
  assume_ended(op, test(result.carried), first_local);
  if (!result.has_trips) sweep.skip(body);
  describe_condition(op, result.has_trips);
  return std::move(result.carried);
}

Work loop_cost(const CostQuery& q) {
  if (!q.trips) throw Uncountable("its number of trips is not known");
  const SmallVector<GraphId, 2> graphs = q.node.node().subgraphs();
  return {.moves_data = false, .bodies = {{graphs[0], *q.trips + 1}, {graphs[1], *q.trips}}};
}

Work branch_cost(const CostQuery& q) {
  const Exprs condition = q.node.elements(0).value_or(Exprs());
  if (condition.size() != 1) throw Uncountable("its condition is not known");
  const SmallVector<GraphId, 2> graphs = q.node.node().subgraphs();
  return {.moves_data = false, .bodies = {{graphs[0], condition[0]}, {graphs[1], 1 - condition[0]}}};
}

Work call_cost(const CostQuery& q) { return {.moves_data = false, .bodies = {{q.node.node().subgraphs()[0], 1}}}; }

const Annotation& variable_type(Op& op) {
  op.expect(op.input(0).dtype == DType::Resource || op.input(0).dtype == DType::Int32, "input 0 must be a variable");
  return *op.attr<const Annotation*>(kVariableType);
}

Tensor read_variable(Op& op) {
  const Annotation& type = variable_type(op);
  op.note_assumption("a variable is assigned before it is read, and keeps the shape that the file declares");
  if (!type.shape) return op.unchecked(Tensor::unranked(type.dtype), "the variable's rank is not declared");
  Shape shape;
  for (const DeclaredSize& size : *type.shape) shape.push_back(size.value ? Expr(*size.value) : op.unknown_size());
  return {type.dtype, std::move(shape)};
}

/// Any shape can be assigned, but a read copies as many bytes as its own tensor declares.
Tensors assign_variable(Op& op) {
  const Annotation& type = variable_type(op);
  const Tensor& value = op.input(1);
  if (!type.shape || !has_rank_at_least(op, value, 0)) return {};
  Cond same(std::ssize(*type.shape) == value.rank());
  for (int axis = 0; axis < value.rank() && !same.is_false(); ++axis)
    if (const std::optional<int64_t> size = (*type.shape)[axis].value) same = same && eq(value.size(axis), *size);
  if (!op.provably(same)) op.unchecked("it may give the variable another shape than its readers expect");
  return {};
}

Tensor handle(Op& /*op*/) { return {DType::Resource, Shape()}; }

Tensors import_table(Op& op) {
  op.input(0);
  if (has_rank_at_least(op, op.input(1), 0)) op.require_shape(&op.input(2), op.input(1).sizes(), "the values");
  return {};
}

Tensor find_in_table(Op& op) {
  op.input(0);
  return op.input(1).like(op.input(2).dtype);
}

}  // namespace

void add_control_ops(Operators& ops) {
  constexpr Trait kRunsGraphs = Trait::ControlFlow | Trait::Impure;
  ops.add("IF", if_else, {}, {.traits = kRunsGraphs | Trait::Branch, .cost = branch_cost});
  ops.add("WHILE", while_loop, {}, {.traits = kRunsGraphs, .cost = loop_cost});
  ops.add("STABLEHLO_COMPOSITE", [](Op& op) { return run(op, "decomposition", arguments(op)); }, {},
          {.traits = kRunsGraphs | Trait::Call, .cost = call_cost});
  ops.add("CALL_ONCE", [](Op& op) { return run(op, "init", {}); }, {},
          {.traits = kRunsGraphs | Trait::Call, .cost = costs::none});

  const Properties state{.traits = Trait::Impure | Trait::Variable, .cost = costs::none};
  const Properties access{.traits = Trait::Impure, .cost = costs::copies};
  ops.add("VAR_HANDLE", handle, {}, state);
  ops.add("READ_VARIABLE", read_variable, {}, access);
  ops.add("ASSIGN_VARIABLE", assign_variable, {}, access);
  ops.add("HASHTABLE", [](Op&) { return Tensor(DType::Resource, Shape{1}); }, {}, state);
  ops.add("HASHTABLE_IMPORT", import_table, {}, access);
  ops.add("HASHTABLE_FIND", find_in_table, {}, access);
  ops.add("HASHTABLE_SIZE", [](Op& op) { return op.input(0).like(DType::Int64).reshaped(Shape{1}); }, {}, access);
}

}  // namespace sw::litert
