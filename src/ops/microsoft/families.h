// The families that make up `add_microsoft_ops`.
#pragma once

#include <initializer_list>
#include <string_view>

#include "analysis/op_table.h"

namespace sw::microsoft {

inline constexpr std::string_view kDomain = "com.microsoft";
inline constexpr std::string_view kNoCpuKernel = "the runtime has no CPU kernel for this form";

void add_attention(OpTable& table);
void add_convolutions(OpTable& table);
void add_experts(OpTable& table);
void add_gates(OpTable& table);
void add_generation(OpTable& table);
void add_gpu_only(OpTable& table);
void add_grouped_attention(OpTable& table);
void add_hashing(OpTable& table);
void add_normalizations(OpTable& table);
void add_products(OpTable& table);
void add_quantized(OpTable& table);
void add_state_spaces(OpTable& table);
void add_tensor_ops(OpTable& table);
/// Once the rules are there.
void add_costs(OpTable& table);
void list_harmless(OpTable& table);

Expr head_count(const Op& op, std::string_view attribute = "num_heads");
/// The runtime's own inference wants these scales and zero points to be given, as scalars.
void expect_scalars(Op& op, std::initializer_list<int> inputs);
AxisUse grouped_attention_axes(const AxisQuery& q);

/// Sequences that lie end to end along one axis of `tokens` places. `offsets` says where each starts, and where the
/// last ends. Gives their number.
Expr packed_sequences(Op& op, const Tensor& offsets, Expr tokens);
/// How many steps' states are captured: `state_update_capacity`, which input `counts` goes with.
Expr captured_steps(Op& op, int counts, Expr batch);

}  // namespace sw::microsoft
