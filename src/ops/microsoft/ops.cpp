#include "ops/microsoft/ops.h"

#include "ops/microsoft/families.h"

namespace sw {

void add_microsoft_ops(OpTable& table) {
  microsoft::add_attention(table);
  microsoft::add_convolutions(table);
  microsoft::add_generation(table);
  microsoft::add_gpu_only(table);
  microsoft::add_normalizations(table);
  microsoft::add_products(table);
  microsoft::add_quantized(table);
  microsoft::add_tensor_ops(table);
  microsoft::add_costs(table);
}

}  // namespace sw
