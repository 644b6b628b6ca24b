// RNN, GRU and LSTM, which differ in their number of gates and of states.
#pragma once

#include "analysis/context.h"

namespace sw::rules {

struct Recurrence {
  int gates = 1;
  int directions = 1;
  Expr hidden;
  bool batch_first = false;
  const Tensor* bias = nullptr;
  const Tensor* lengths = nullptr;
  const Tensor* peepholes = nullptr;
  TensorRefs initial_states;  ///< One for each state, null where it starts at zero.
};

/// The output of every step, then each final state. The caller checks the weights, whose layout varies.
Tensors recur(Context& cx, const Tensor& x, const Recurrence& cell);

}  // namespace sw::rules
