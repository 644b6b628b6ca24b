// RNN, GRU and LSTM.
#include <algorithm>
#include <cctype>

#include "ops/onnx/decoding.h"
#include "ops/onnx/specialist/families.h"
#include "ops/rules/conditions.h"
#include "support/words.h"

namespace sw {
namespace {

using namespace rules;

bool is_activation(std::string_view name) {
  const auto is_same = [&](std::string_view known) {
    return std::ranges::equal(name, known, {}, [](unsigned char c) { return std::tolower(c); });
  };
  return std::ranges::any_of(
      words("affine elu hardsigmoid leakyrelu relu scaledtanh sigmoid softplus softsign tanh thresholdedrelu"),
      is_same);
}

/// What the runtime's kernels ask of the attributes that no shape depends on.
void check_cell(Op& op, const Recurrence& cell) {
  const StringList activations = op.find<StringList>("activations").value_or(StringList());
  const int each = cell.gates == 1 ? 1 : cell.gates - 1;
  // RNN's default has two, for either number of directions.
  const bool is_counted = activations.empty() || std::ssize(activations) == each * cell.directions ||
                          (cell.gates == 1 && activations.size() == 2);
  expect_for_runtime(op, is_counted && std::ranges::all_of(activations, is_activation),
                     "each gate needs one known activation in each direction");
  expect_for_runtime(op, op.find<float>("clip").value_or(1) > 0, "clip must be positive");
  expect_for_runtime(op, op.raw_attribute("hidden_size") != nullptr, "hidden_size must be given");
  expect_for_runtime(op, !cell.batch_first, "the batch must not come first (layout=1)");
  expect_for_runtime(op, op.input(0).dtype != DType::Float64, "a recurrent layer cannot be of float64");
}

Tensors layer(Op& op, int gates, int states) {
  const Recurrence cell = decode_recurrence(op, gates, states);
  const Expr rows = gates * cell.hidden;
  const Shape weights{cell.directions, rows, op.sizes(op.input(0), 3, "the input")[2]};
  const Shape recurrent_weights{cell.directions, rows, cell.hidden};
  if (states == 1) {
    op.require_shape(&op.input(1), weights, "the weights");
    op.require_shape(&op.input(2), recurrent_weights, "the recurrent weights");
  } else {  // The runtime's LSTM checks every input but these.
    presume_shape(op, &op.input(1), weights, "the weight matrix");
    presume_shape(op, &op.input(2), recurrent_weights, "the recurrent weight matrix");
  }
  return recur(op, op.input(0), cell);
}

}  // namespace

Recurrence decode_recurrence(Op& op, int gates, int states) {
  const std::optional<int64_t> hidden = op.find<int64_t>("hidden_size");
  op.expect(hidden.value_or(1) >= 1, "hidden_size must be positive");
  Recurrence cell{
      .gates = gates,
      .directions = op.text("direction", "forward") == "bidirectional" ? 2 : 1,
      .hidden = hidden ? Expr(*hidden) : op.sizes(op.input(2), 3, "the recurrent weights")[2],
      .batch_first = op.flag("layout"),
      .bias = op.optional_input(3),
      .lengths = op.optional_input(4),
      .peepholes = op.optional_input(7),
      .initial_states = {},
  };
  for (int state = 0; state < states; ++state) cell.initial_states.push_back(op.optional_input(5 + state));
  check_cell(op, cell);
  return cell;
}

AxisUse onnx::recurrent_axes(const AxisQuery& q) {
  constexpr int kLengths = 4;
  const bool batch_first = q.node.flag("layout");
  const bool is_state = q.input == kLengths + 1 || q.input == kLengths + 2;
  if (q.input != 0 && q.input != kLengths && !is_state) return {};
  // Output 0 is [time, direction, batch, hidden], and the final states are [direction, batch, hidden].
  if (q.input == kLengths || q.axis == (batch_first ? 0 : 1))
    return AxisUse::keeps(batch_first ? 0 : q.output == 0 ? 2 : 1);
  const bool is_time = q.input == 0 && q.axis < 2;
  return is_time && q.output == 0 ? AxisUse::mixes(q.axis) : AxisUse::mixes();
}

void add_recurrent_ops(OpTable& table) {
  OpTable::Domain onnx = table.domain("");
  onnx.add("RNN", Since{1}, [](Op& op) { return layer(op, 1, 1); }, {.axes = onnx::recurrent_axes});
  onnx.add("GRU", Since{1}, [](Op& op) { return layer(op, 3, 1); }, {.axes = onnx::recurrent_axes});
  onnx.add("LSTM", Since{1}, [](Op& op) { return layer(op, 4, 2); }, {.axes = onnx::recurrent_axes});
}

}  // namespace sw
