// Fused recurrent cells. Their state is an input that outlives a run, and whose declared shape fixes the batch.
#include <algorithm>

#include "analysis/axis_use.h"
#include "ops/litert/decode.h"
#include "ops/rules/conditions.h"
#include "ops/rules/costs.h"

namespace sw::litert {
namespace {

constexpr int kGates = 4;

/// Where the inputs of one direction of an LSTM begin.
struct LstmPorts {
  int weights = 1;  ///< Four on the input, four on the state, three peepholes, four biases, a projection and its bias.
  int states = 18;

  int recurrent() const { return weights + kGates; }
  int peepholes() const { return recurrent() + kGates; }
  int biases() const { return peepholes() + 3; }
  int projection() const { return biases() + kGates; }
};

constexpr LstmPorts kForward{1, 35};
constexpr LstmPorts kBackward{18, 37};

/// Checks the weights and states of one direction, and gives the width of its output.
Expr lstm_width(Op& op, LstmPorts ports, Expr batch, Expr features) {
  // The first gate is optional, and the last is not.
  const Expr cells = op.sizes(op.input(ports.weights + kGates - 1), 2, "the weights")[0];
  const Expr width = op.sizes(op.input(ports.recurrent() + kGates - 1), 2, "the recurrent weights")[1];
  const auto of_gate = [&](int first, int gate) {
    return gate == 0 ? op.optional_input(first) : &op.input(first + gate);
  };
  for (int gate = 0; gate < kGates; ++gate) {
    op.require_shape(of_gate(ports.weights, gate), {cells, features}, "the weights");
    op.require_shape(of_gate(ports.recurrent(), gate), {cells, width}, "the recurrent weights");
    op.require_shape(of_gate(ports.biases(), gate), {cells}, "a bias");
  }
  for (int i = ports.peepholes(); i < ports.biases(); ++i)
    op.require_shape(op.optional_input(i), {cells}, "a peephole");
  op.require_shape(op.optional_input(ports.projection()), {width, cells}, "the projection");
  op.require_shape(op.optional_input(ports.projection() + 1), {width}, "the projection's bias");
  require_count(op, &op.input(ports.states), batch * width, "the output state");
  require_count(op, &op.input(ports.states + 1), batch * cells, "the cell state");
  return width;
}

/// Input 0 of a cell, which is `[batch, features]` for one step, and has an axis of time too for a sequence.
struct Steps {
  Shape shape;
  Expr batch;

  Steps(Op& op, int rank, bool is_time_major)
      : shape(op.sizes(op.input(0), rank, "the input")), batch(shape[is_time_major ? 1 : 0]) {}
  Tensor result(DType dtype, Expr width) const {
    Tensor tensor(dtype, shape);
    tensor.shape->back() = width;
    return tensor;
  }
};

template <int kRank>
Tensor lstm(Op& op) {
  constexpr LstmPorts kPorts;
  if (op.flag("kernel_type") || op.flag("diagonal_recurrent_tensors"))
    return op.unchecked(Tensor::unranked(result_type(op)), "this kind of cell is not followed");
  const Steps steps(op, kRank, op.flag("time_major"));
  const Expr width = lstm_width(op, kPorts, steps.batch, steps.shape.back());
  const Shape cells{op.sizes(op.input(kGates), 2, "the weights")[0]};
  for (int gate = 0; gate < kGates; ++gate)
    op.require_shape(op.optional_input(kPorts.states + 2 + gate), cells, "a normalization's scales");
  return steps.result(result_type(op), width);
}

/// The old basic kernel also gives its state and two buffers.
Tensors lstm_step(Op& op) {
  Tensors results{lstm<2>(op)};
  if (op.flag("kernel_type")) results.resize(op.output_count());
  return results;
}

Tensors both_directions(Op& op, const Steps& steps, Expr forward, Expr backward) {
  if (op.flag("merge_outputs")) return {steps.result(result_type(op), forward + backward)};
  return {steps.result(result_type(op), forward), steps.result(result_type(op, 1), backward)};
}

Tensors bidirectional_lstm(Op& op) {
  const Steps steps(op, 3, op.flag("time_major", true));
  for (int i = kBackward.states + 2; i < op.input_count(); ++i)
    if (op.optional_input(i)) return op.unchecked("auxiliary inputs are not followed"), Tensors(op.output_count());
  const Expr forward = lstm_width(op, kForward, steps.batch, steps.shape.back());
  return both_directions(op, steps, forward, lstm_width(op, kBackward, steps.batch, steps.shape.back()));
}

/// From input `first` on come the weights, the recurrent weights, the bias and the state.
Expr rnn_width(Op& op, int first, const Steps& steps) {
  const Expr units = op.sizes(op.input(first), 2, "the weights")[0];
  op.require_shape(&op.input(first), {units, steps.shape.back()}, "the weights");
  op.require_shape(&op.input(first + 1), {units, units}, "the recurrent weights");
  op.require_shape(&op.input(first + 2), {units}, "the bias");
  op.require_shape(&op.input(first + 3), {steps.batch, units}, "the state");
  return units;
}

template <int kRank>
Tensor rnn(Op& op) {
  const Steps steps(op, kRank, op.flag("time_major"));
  return steps.result(result_type(op), rnn_width(op, 1, steps));
}

Tensors bidirectional_rnn(Op& op) {
  constexpr int kAuxiliary = 9;
  const Steps steps(op, 3, op.flag("time_major"));
  for (int i = kAuxiliary; i < op.input_count(); ++i)
    if (op.optional_input(i)) return op.unchecked("auxiliary inputs are not followed"), Tensors(op.output_count());
  const Expr forward = rnn_width(op, 1, steps);
  return both_directions(op, steps, forward, rnn_width(op, 5, steps));
}

/// Each unit is the sum of `rank` filters, each over the features and then over its memory of earlier steps.
Tensor svdf(Op& op) {
  const Steps steps(op, 2, false);
  const Shape time = op.sizes(op.input(2), 2, "the weights over time");
  op.require_shape(&op.input(1), {time[0], steps.shape[1]}, "the weights over features");
  const Expr units = rules::require_quotient(op, time[0], op.integer("rank", 0), "the number of filters");
  op.require_shape(op.optional_input(3), {units}, "the bias");
  op.require_shape(&op.input(4), {steps.batch, product(time)}, "the state");
  return steps.result(result_type(op), units);
}

template <bool kIsTimeMajorByDefault = false>
AxisUse cell_axes(const AxisQuery& q) {
  if (q.input != 0) return {};
  return q.axis == (q.node.flag("time_major", kIsTimeMajorByDefault) ? 1 : 0) ? AxisUse::keeps(q.axis)
                                                                              : AxisUse::mixes(q.axis);
}

/// Each step uses every matrix once. `kMatrices` are their inputs.
template <int kGateCount, int... kMatrices>
Work cell_cost(const CostQuery& q) {
  const Shape& input = q.sizes(0);
  Expr units = 0;
  for (int output = 0; output < q.node.output_count(); ++output) units += q.result_size(-1, output);
  return costs::recurrence(product(input.span().first(input.size() - 1)), (q.count(kMatrices) + ...), units,
                           kGateCount);
}

}  // namespace

void add_recurrent_ops(Operators& ops) {
  constexpr Takes kFloatCell{kF32, 3, IfEmpty::MayFail};
  constexpr Takes kAnyCell{kF32 | kQI8, 3, IfEmpty::MayFail};
  const auto cell = [](CostRule cost, AxisRule axes = cell_axes<>) {
    return Properties{.traits = Trait::Impure, .axes = axes, .cost = cost};
  };
  const Properties one_lstm = cell(cell_cost<kGates, 1, 2, 3, 4, 5, 6, 7, 8, 16>);
  ops.add("LSTM", lstm_step, kAnyCell, one_lstm);
  ops.add("UNIDIRECTIONAL_SEQUENCE_LSTM", lstm<3>, kAnyCell, one_lstm);
  ops.add("BIDIRECTIONAL_SEQUENCE_LSTM", bidirectional_lstm, kFloatCell,
          cell(cell_cost<kGates, 1, 2, 3, 4, 5, 6, 7, 8, 16, 18, 19, 20, 21, 22, 23, 24, 25, 33>, cell_axes<true>));
  ops.add("RNN", rnn<2>, kFloatCell, cell(cell_cost<1, 1, 2>));
  ops.add("UNIDIRECTIONAL_SEQUENCE_RNN", rnn<3>, kFloatCell, cell(cell_cost<1, 1, 2>));
  ops.add("BIDIRECTIONAL_SEQUENCE_RNN", bidirectional_rnn, kFloatCell, cell(cell_cost<1, 1, 2, 5, 6>));
  ops.add("SVDF", svdf, kAnyCell, cell(cell_cost<1, 1, 2>));
}

}  // namespace sw::litert
