// If, Loop, Scan and SequenceMap, as uses of the shared branches and loops.
#include <array>
#include <utility>

#include "analysis/control/branches.h"
#include "analysis/control/loops.h"
#include "analysis/sweep.h"
#include "ops/onnx/decoding.h"
#include "ops/rules/conditions.h"
#include "ops/rules/elements.h"
#include "ops/rules/sequences.h"

namespace sw::onnx {
namespace {

Tensors copies(std::span<const Tensor* const> tensors) {
  Tensors result;
  for (const Tensor* tensor : tensors) result.push_back(*tensor);
  return result;
}

Cond truth(Op& op, const Tensor& tensor) { return ne(op.element(tensor, "the condition"), 0); }

/// Splits what a body returns, from `first` on, into what it carries and what it emits.
Trip trip_of(Op& op, Cond again, const Tensors& outputs, size_t first, size_t carried) {
  op.expect(outputs.size() >= first + carried, "the body must return each carried value");
  const auto middle = outputs.begin() + static_cast<std::ptrdiff_t>(first + carried);
  return {again, Tensors(outputs.begin() + static_cast<std::ptrdiff_t>(first), middle), Tensors(middle, outputs.end())};
}

/// A body returns `extra` values besides the node's outputs.
void check_outputs(Op& op, GraphId body, int extra) {
  const auto returned = std::ssize(op.model()[body].outputs) - extra;
  op.expect(returned == op.output_count(), "there must be {} outputs, as its subgraph has", returned);
  expect_every_output(op);
}

/// The runtime compares what it knows of a value with what the body declares.
void check_declared_rank(Op& op, GraphId body, size_t parameter, const Tensor& given) {
  const SmallVector<ValueId>& inputs = op.model()[body].inputs;
  const Annotation* declared = parameter < inputs.size() ? op.model()[inputs[parameter]].declared : nullptr;
  if (declared && declared->shape && given.ranked() && std::ssize(*declared->shape) != given.rank())
    op.unchecked("the body declares another rank for an input");
}

Tensors if_(Op& op) {
  const Cond condition = truth(op, op.input(0));
  const std::array bodies{op.attr<GraphId>("then_branch"), op.attr<GraphId>("else_branch")};
  for (const GraphId body : bodies) check_outputs(op, body, 0);
  return branch(
      op, std::array{condition, !condition}, [&](int i) { return Sweep::of(op).run(bodies[i], {}); },
      [&](int i) { Sweep::of(op).skip(bodies[i]); });
}

Tensor stacked(Op& op, const Tensor& emitted, Expr trips, int64_t axis) {
  Tensor result = emitted.like();
  result.from_data = emitted.from_data;
  if (result.shape) result.shape->insert(result.shape->begin() + op.normalize_axis(axis, emitted.rank() + 1), trips);
  return result;
}

/// With no trips, ONNX Runtime takes a scan output's sizes from the body's declared type, or from its
/// own inference, and 0 for those that it lacks. Without a rank the output is a vector.
Tensor stacked_after_no_trips(Op& op, ValueId output, DType dtype) {
  const Annotation* declared = op.model()[output].declared;
  if (declared && dtype == DType::Unknown) dtype = declared->dtype;
  if (!declared || !declared->shape) return Tensor::unranked(dtype);
  Shape shape{0};
  for (const DeclaredSize& size : *declared->shape) shape.push_back(size.value ? *size.value : op.unknown_size());
  return {dtype, shape};
}

Tensor scan_output_of_loop(Op& op, ValueId output, const Tensor* emitted, Expr trips) {
  if (emitted && op.provably(ge(trips, 1))) return stacked(op, *emitted, trips, 0);
  const SymbolId first_local(op.scope().symbols().count);
  Tensor none = stacked_after_no_trips(op, output, emitted ? emitted->dtype : DType::Unknown);
  if (!emitted) return none;
  const Tensor some = stacked(op, *emitted, trips, 0);
  // A size that the file does not state is 0, unless the runtime derives it, and it derives only numbers.
  for (int axis = 1; none.ranked() && some.ranked() && none.rank() == some.rank() && axis < none.rank(); ++axis) {
    Expr& size = (*none.shape)[axis];
    if (!size.is_constant()) op.scope().assume(eq(size, 0) || eq(size, some.size(axis)));
    if (!size.is_constant()) op.scope().assume(le(size, some.size(axis)));
  }
  return join(op, ge(trips, 1), some, none, first_local);
}

/// The runtime holds a body to these even if it makes no trip.
void check_carried(Op& op, GraphId body, const Tensors& initial) {
  std::vector<ValueId> fed = op.model()[body].inputs.to_vector();
  std::erase_if(fed, [&](ValueId input) { return op.model()[input].initializer != nullptr; });
  op.expect(fed.size() == initial.size() + 2, "the body has {} inputs but is given {}", fed.size(), initial.size() + 2);
  op.expect(std::ssize(initial) <= op.output_count(), "the body must return each carried value");
  for (size_t i = 0; i < initial.size(); ++i) {
    const Annotation* declared = op.model()[fed[i + 2]].declared;
    const DType stated = declared && declared->container == Container::None ? declared->dtype : DType::Unknown;
    if (stated != DType::Unknown && initial[i].dtype != DType::Unknown && stated != initial[i].dtype)
      op.unchecked("the body declares another dtype for an input");
  }
}

Tensors loop(Op& op) {
  const auto body = op.attr<GraphId>("body");
  const Tensor* limit = op.optional_input(0);
  const Tensor* enter = op.optional_input(1);
  const Tensors initial = copies(op.inputs(2));
  check_outputs(op, body, 1);
  check_carried(op, body, initial);
  if (enter) check_declared_rank(op, body, 1, *enter);
  bool may_end = limit != nullptr;
  const SmallVector<ValueId>& parameters = op.model()[body].inputs;
  // The trip number and the condition are scalars, or vectors of one element if the body says so.
  const auto parameter = [&](size_t index, DType dtype, Expr value) {
    const Annotation* declared = index < parameters.size() ? op.model()[parameters[index]].declared : nullptr;
    const bool is_vector = declared && declared->shape && !declared->shape->empty();
    return is_vector ? Tensor::vector(dtype, std::span(&value, 1)) : Tensor::scalar(dtype, value);
  };
  const auto run_body = [&](Expr index, Tensors carried) {
    carried.insert(carried.begin(), {parameter(0, DType::Int64, index), parameter(1, DType::Bool, 1)});
    const Tensors outputs = Sweep::of(op).run(body, std::move(carried));
    op.expect(!outputs.empty(), "the body must return a condition");
    const Cond again = truth(op, outputs[0]);
    may_end = may_end || !op.provably(again);
    return trip_of(op, again, outputs, 1, initial.size());
  };
  // ONNX Runtime compares the items of a scan output by their bytes alone.
  LoopResult result =
      solve_loop(op, {.enter = enter ? truth(op, *enter) : Cond(true),
                      .limit = limit ? std::optional(op.element(*limit, "the trip count")) : std::nullopt,
                      .carried = initial,
                      .body = run_body,
                      .stacks_by_count = true});
  if (!result.emitted) Sweep::of(op).skip(body);
  if (result.emitted && !may_end) op.unchecked("the loop never ends");

  const SmallVector<ValueId>& returned = op.model()[body].outputs;
  for (size_t i = 1 + initial.size(), k = 0; i < returned.size(); ++i, ++k)
    result.carried.push_back(
        scan_output_of_loop(op, returned[i], result.emitted ? &(*result.emitted)[k] : nullptr, result.trips));
  return result.carried;
}

/// Scan without a batch axis: the states, then the tensors that are sliced.
Tensors scan(Op& op, Tensors inputs) {
  const auto body = op.attr<GraphId>("body");
  const auto sliced = op.attr<int64_t>("num_scan_inputs");
  op.expect(sliced >= 1 && sliced <= std::ssize(inputs), "num_scan_inputs cannot be {}", sliced);
  const int64_t emitted_count = op.output_count() - (std::ssize(inputs) - sliced);
  for (const auto& [name, count] : {std::pair("directions", sliced),
                                    {"scan_input_axes", sliced},
                                    {"scan_input_directions", sliced},
                                    {"scan_output_axes", emitted_count},
                                    {"scan_output_directions", emitted_count}}) {
    const std::optional<IntList> list = op.find<IntList>(name);
    op.expect(!list || std::ssize(*list) == count, "{} must have {} entries", name, count);
  }
  const auto axis_of = [&](std::string_view name, size_t i) {
    return i < op.integers(name).size() ? op.integers(name)[i] : 0;
  };

  const Tensors states(inputs.begin(), inputs.end() - sliced);
  check_outputs(op, body, 0);
  for (size_t i = 0; i < states.size(); ++i) check_declared_rank(op, body, i, states[i]);
  std::optional<Expr> length;
  Tensors slices;
  for (const Tensor& input : std::span(inputs).last(static_cast<size_t>(sliced))) {
    Tensor slice = rules::drawn_from(op, input, input.shape, rules::Keeps::Some);
    slice.from_data = input.from_data;
    if (input.ranked()) {
      const int axis = op.normalize_axis(axis_of("scan_input_axes", slices.size()), input.rank());
      length =
          op.require_equal(length.value_or(input.size(axis)), input.size(axis), "scanned inputs must have one length");
      slice.shape->erase(slice.shape->begin() + axis);
      if (axis != 0) rules::presume_filled(op, slice.sizes());
    } else {
      op.unchecked("an input's rank is unknown");
    }
    slices.push_back(std::move(slice));
  }
  if (!length) length = op.unknown_size();
  op.require(ge(*length, 1), "the scanned axis must not be empty");

  const auto run_body = [&](Expr /*index*/, Tensors carried) {
    carried.insert(carried.end(), slices.begin(), slices.end());
    Trip trip = trip_of(op, Cond(true), Sweep::of(op).run(body, std::move(carried)), 0, states.size());
    // A state must keep its shape, but ONNX Runtime does not notice a change on the last trip.
    for (size_t i = 0; i < states.size(); ++i)
      if (states[i].ranked()) rules::presume_shape(op, &trip.carried[i], states[i].sizes(), "a state");
    return trip;
  };
  LoopResult result = solve_loop(op, {Cond(true), length, states, run_body});
  for (size_t k = 0; result.emitted && k < result.emitted->size(); ++k) {
    const Tensor& emitted = (*result.emitted)[k];
    const int64_t axis = axis_of("scan_output_axes", k);
    if (axis != 0 && emitted.ranked()) rules::presume_filled(op, emitted.sizes());
    result.carried.push_back(stacked(op, emitted, result.trips, axis));
  }
  return result.carried;
}

Tensors batched_scan(Op& op) {
  Tensors inputs = copies(op.inputs(1));
  std::optional<Expr> batch;
  for (Tensor& input : inputs) {
    if (!input.ranked()) continue;
    op.expect(input.rank() >= 1, "each input needs a batch axis");
    batch = op.require_equal(batch.value_or(input.size(0)), input.size(0), "inputs must have one batch size");
    input = Tensor(input.dtype, Shape(input.sizes().span().subspan(1)));
    input.from_data = true;
  }
  if (!batch) batch = op.unknown_size();
  if (op.optional_input(0)) op.unchecked("the sequence lengths are not followed");
  Tensors outputs = scan(op, std::move(inputs));
  for (Tensor& output : outputs) output = stacked(op, output, *batch, 0);
  return outputs;
}

/// A loop that appends each result to a sequence.
Tensors sequence_map(Op& op) {
  const auto body = op.attr<GraphId>("body");
  const Expr length = rules::contents_of(op, op.input(0)).length;
  for (const Tensor* input : op.inputs(1))
    if (input->contents) op.require_equal(input->contents->length, length, "the sequences must have one length");

  const auto run_body = [&](Expr index, Tensors results) {
    Tensors arguments;
    for (const Tensor* input : op.inputs()) {
      arguments.push_back(input->contents ? rules::sequence_at(op, *input, index) : *input);
      arguments.back().from_data = input->from_data;
    }
    const Tensors outputs = Sweep::of(op).run(body, std::move(arguments));
    op.expect(outputs.size() == results.size(), "the body must return an item for each output");
    for (size_t i = 0; i < results.size(); ++i) {
      results[i] = rules::sequence_insert(op, results[i], outputs[i], std::nullopt);
      results[i].from_data = outputs[i].from_data;
    }
    return Trip{Cond(true), results, {}};
  };
  const Tensors empty(static_cast<size_t>(op.output_count()), rules::make_sequence(op, DType::Unknown, {}));
  const LoopResult result = solve_loop(op, {Cond(true), length, empty, run_body});
  if (!result.emitted) Sweep::of(op).skip(body);
  return result.carried;
}

/// The state carries each step into the next. What happens along the other axes is for the body to say.
AxisUse scan_axes(const AxisQuery& q) {
  const int64_t scanned = q.input - (q.node.input_count() - q.node.integer("num_scan_inputs", 0));
  const Ints stated = q.node.integers("scan_input_axes").value_or(Ints());
  return scanned >= 0 && q.is(scanned < std::ssize(stated) ? stated[scanned] : 0) ? AxisUse::mixes() : AxisUse();
}

AxisUse batched_scan_axes(const AxisQuery& q) { return q.axis == 1 ? AxisUse::mixes() : AxisUse(); }

}  // namespace

void add_control_flow_ops(OpTable::Domain onnx) {
  onnx.add("If", Since{1}, if_, Trait::ControlFlow | Trait::Branch);
  onnx.add("Loop", Since{1}, loop, Trait::ControlFlow);
  onnx.add("Scan", Since{8}, batched_scan, {.traits = Trait::ControlFlow, .axes = batched_scan_axes});
  const auto plain_scan = [](Op& op) { return scan(op, copies(op.inputs())); };
  onnx.add("Scan", Since{9}, plain_scan, {.traits = Trait::ControlFlow, .axes = scan_axes});
  onnx.add("SequenceMap", Since{17}, sequence_map, Trait::ControlFlow);
}

}  // namespace sw::onnx
