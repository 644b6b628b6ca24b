#include "ops/rules/recurrent.h"

#include "ops/rules/conditions.h"

namespace sw::rules {

Tensors recur(Context& cx, const Tensor& x, const Recurrence& cell) {
  const Shape input = cx.sizes(x, 3, "the input");
  const Expr steps = input[cell.batch_first ? 1 : 0];
  const Expr batch = input[cell.batch_first ? 0 : 1];
  const Expr directions = cell.directions;
  presume_filled(cx, {steps, batch});

  cx.require_shape(cell.bias, {directions, 2 * cell.gates * cell.hidden}, "the bias");
  cx.require_shape(cell.peepholes, {directions, 3 * cell.hidden}, "the peephole weights");
  cx.require_shape(cell.lengths, {batch}, "the sequence lengths");
  if (cell.lengths) require_elements(cx, *cell.lengths, 0, steps, "the sequence lengths");

  const Shape state = cell.batch_first ? Shape{batch, directions, cell.hidden} : Shape{directions, batch, cell.hidden};
  Shape all_steps = state;
  all_steps.insert(all_steps.begin() + (cell.batch_first ? 1 : 0), steps);
  Tensors outputs{{x.dtype, all_steps}};
  for (const Tensor* initial : cell.initial_states) {
    cx.require_shape(initial, state, "the initial state");
    outputs.emplace_back(x.dtype, state);
  }
  return outputs;
}

}  // namespace sw::rules
