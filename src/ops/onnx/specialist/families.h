// The families that make up `add_specialist_ops`, and the decoders that other domains borrow.
#pragma once

#include "analysis/op_table.h"
#include "ops/rules/recurrent.h"

namespace sw {

void add_attention_ops(OpTable& table);
void add_packing_ops(OpTable& table);
void add_recurrent_ops(OpTable& table);
void add_signal_ops(OpTable& table);
void add_text_ops(OpTable& table);
void add_training_ops(OpTable& table);
void add_vision_ops(OpTable& table);

/// The attributes and the inputs from the bias on, as RNN, GRU and LSTM all order them.
rules::Recurrence decode_recurrence(Op& op, int gates, int states);

}  // namespace sw
