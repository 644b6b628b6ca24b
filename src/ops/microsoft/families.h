// The families that make up `add_microsoft_ops`.
#pragma once

#include <string_view>

#include "analysis/op_table.h"

namespace sw::microsoft {

inline constexpr std::string_view kDomain = "com.microsoft";
inline constexpr std::string_view kNoCpuKernel = "the runtime has no CPU kernel for this form";

void add_attention(OpTable& table);
void add_convolutions(OpTable& table);
void add_generation(OpTable& table);
void add_gpu_only(OpTable& table);
void add_normalizations(OpTable& table);
void add_products(OpTable& table);
void add_quantized(OpTable& table);
void add_tensor_ops(OpTable& table);
/// Once the rules are there.
void add_costs(OpTable& table);

Expr head_count(const Op& op, std::string_view attribute = "num_heads");

}  // namespace sw::microsoft
