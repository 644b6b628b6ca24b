// The costs of ONNX's operators, where their traits imply none or too little.
#pragma once

#include "analysis/op_table.h"
#include "ops/rules/costs.h"

namespace sw::onnx {

/// Once the rules are there.
void add_costs(OpTable& table);

/// Cost rules that other domains use as they are.
Work pool_cost(const CostQuery& q);
Work grid_sample_cost(const CostQuery& q);

template <int kBias = 2>
Work gemm_cost(const CostQuery& q) {
  const bool is_transposed = q.node.flag("transA") && q.sizes(0).size() > 1;
  return costs::products(q, q.size(0, is_transposed ? -2 : -1), kBias);
}

/// Inputs 1 and 2 are the weights of all directions, in any layout. Input 2 has `kGates*hidden*hidden` for each.
template <int kGates>
Work recurrent_cost(const CostQuery& q) {
  const Expr hidden = min(q.size(2, 1), q.size(2, 2));
  return costs::recurrence(q.size(0, 0) * q.size(0, 1), q.count(1) + q.count(2), q.size(2, 0) * hidden, kGates);
}

}  // namespace sw::onnx
