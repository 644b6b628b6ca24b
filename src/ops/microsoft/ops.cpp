#include "ops/microsoft/ops.h"

#include "ops/microsoft/families.h"

namespace sw {

void add_microsoft_ops(OpTable& table) {
  microsoft::add_attention(table);
  microsoft::add_convolutions(table);
  microsoft::add_experts(table);
  microsoft::add_gates(table);
  microsoft::add_generation(table);
  microsoft::add_gpu_only(table);
  microsoft::add_grouped_attention(table);
  microsoft::add_hashing(table);
  microsoft::add_normalizations(table);
  microsoft::add_products(table);
  microsoft::add_quantized(table);
  microsoft::add_state_spaces(table);
  microsoft::add_tensor_ops(table);
  microsoft::add_costs(table);
  microsoft::list_harmless(table);
}

}  // namespace sw
