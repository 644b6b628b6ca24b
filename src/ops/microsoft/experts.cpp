// Mixtures of experts, and their router. Each token goes to some experts, and keeps its shape.
#include <algorithm>
#include <bit>

#include "ops/microsoft/families.h"
#include "ops/rules/conditions.h"
#include "ops/rules/costs.h"

namespace sw::microsoft {
namespace {

using namespace rules;

/// An expert is two matrices. With SwiGLU the first gives a gate beside each inner feature.
struct Experts {
  Expr count;
  Expr hidden;
  Expr inner;
  Expr gated;  ///< The rows of the first matrix.
  Shape routes;
};

/// `per_byte` weights share an element of the second matrix, which is input `down`.
Experts decode_experts(Op& op, int down, int64_t per_byte) {
  const Tensor& x = op.input(0);
  const Shape input = op.sizes(x, x.rank() == 2 ? 2 : 3, "the input");
  const Shape routes = op.sizes(op.input(1), 2, "the router's probabilities");
  op.require_equal(routes[0], product(input.span().first(input.size() - 1)), "each token must have its routes");
  op.require_equal(routes[1], op.sizes(op.input(2), 3, "the weights")[0], "each expert must have its routes");
  const int64_t chosen = op.integer("k", 1);
  op.require(Cond(chosen >= 1) && le(chosen, routes[1]), "k must lie between 1 and the number of experts");

  const bool is_gated = op.text("activation_type", "relu") == "swiglu";
  if (op.integer("swiglu_fusion", 0) != (is_gated ? 1 : 0)) op.unchecked("a CPU runs only interleaved SwiGLU");
  const Expr inner = op.sizes(op.input(down), 3, "the weights")[2] * per_byte;
  presume_filled(op, {input.back(), inner});
  return {routes[1], input.back(), inner, is_gated ? 2 * inner : inner, routes};
}

/// The older layout has each matrix transposed, and the runtime tells the two apart by their sizes.
void expect_matrices(Op& op, const Tensor& weights, const Shape& shape) {
  const bool fits = weights.ranked() &&
                    std::ranges::equal(weights.sizes(), shape, [&](Expr a, Expr b) { return op.provably_equal(a, b); });
  if (!fits) op.unchecked("the layout of the experts' weights is not known to run");
}

void refuse_inputs(Op& op, std::initializer_list<int> indices) {
  for (const int index : indices)
    if (op.optional_input(index)) op.unchecked(format("input {} is not known to run on a CPU", index));
}

Tensor mixture_of_experts(Op& op) {
  const Tensor& x = op.input(0);
  if (!x.ranked()) return op.unranked(x.dtype);
  const Experts experts = decode_experts(op, 4, 1);
  expect_matrices(op, op.input(2), {experts.count, experts.gated, experts.hidden});
  expect_matrices(op, op.input(4), {experts.count, experts.hidden, experts.inner});
  presume_shape(op, op.optional_input(3), {experts.count, experts.gated}, "the first bias");
  presume_shape(op, op.optional_input(5), {experts.count, experts.hidden}, "the second bias");
  refuse_inputs(op, {6, 7});
  return x.like();
}

Tensor quantized_mixture(Op& op) {
  const Tensor& x = op.input(0);
  if (!x.ranked()) return op.unranked(x.dtype);
  const int64_t bits = op.integer("expert_weight_bits", 4);
  const int64_t block = op.integer("block_size", 0);
  const bool is_plain = op.text("quant_type", "int") == "int" && (bits == 2 || bits == 4 || bits == 8) &&
                        (block == 0 || (block >= 16 && std::has_single_bit(static_cast<uint64_t>(block))));
  if (!is_plain || x.dtype == DType::BFloat16) op.unchecked("this quantization is not known to run on a CPU");
  for (const char* name : {"fc1_expert_weight_bits", "fc2_expert_weight_bits", "fc3_expert_weight_bits"})
    if (op.integer(name, bits) != bits) op.unchecked(kNoCpuKernel);
  const int64_t per_byte = is_plain ? 8 / bits : 1;
  const Experts experts = decode_experts(op, 5, per_byte);

  // Each matrix comes with its scales and its bias.
  const auto check_matrices = [&](int first, int zero_points, Expr rows, Expr columns) {
    expect_matrices(op, op.input(first), {experts.count, rows, floor_div(columns, per_byte)});
    Shape scales{experts.count, rows};
    if (block > 0) scales.push_back(floor_div(columns, block));
    if (!op.provably(divisible(columns, std::max(block, per_byte)))) op.unchecked("a row may end inside a block");
    const Tensor* given = op.optional_input(first + 1);
    if (!given || given->dtype != x.dtype || op.input(first).dtype != DType::UInt8)
      op.unchecked("the types of the weights and their scales are not known to run");
    if (given) expect_matrices(op, *given, scales);
    presume_shape(op, op.optional_input(first + 2), {experts.count, rows}, "a bias");
    scales.back() = ceil_div(scales.back(), per_byte);
    if (op.optional_input(zero_points)) expect_matrices(op, op.input(zero_points), scales);
  };
  check_matrices(2, 11, experts.gated, experts.hidden);
  check_matrices(5, 12, experts.hidden, experts.inner);
  op.require_shape(op.optional_input(14), experts.routes, "the router's weights");
  refuse_inputs(op, {8, 9, 10, 13, 15, 16, 17, 18, 19, 20});
  return x.like();
}

/// It gives either the routes, or all the scores and weights for another operator to choose from.
Tensors group_router(Op& op) {
  const Tensor& logits = op.input(0);
  if (!logits.ranked()) return {op.unranked(logits.dtype)};
  op.expect(logits.rank() >= 1, "the logits must not be a scalar");
  const bool gives_scores = op.has_output(1);
  op.expect(gives_scores == op.has_output(2) && gives_scores != op.has_output(0),
            "the outputs must be the routes alone, or the scores and the weights");
  Expr experts = logits.size(-1);
  if (const Tensor* projection = op.optional_input(2)) {
    op.expect(gives_scores && logits.rank() == 2, "a projection needs a matrix, and the outputs for all the scores");
    experts = op.sizes(*projection, 2, "the projection")[0];
    op.require_shape(projection, {experts, logits.size(-1)}, "the projection");
    op.require(ge(logits.size(-1), 1) && divisible(logits.size(-1), 256), "the width must be a multiple of 256");
  }
  presume_count(op, &op.input(1), experts, "the bias");

  const int64_t groups = op.integer("n_group", 1);
  const int64_t chosen = op.integer("topk_group", 1);
  op.expect(1 <= chosen && chosen <= groups, "topk_group must lie between 1 and n_group");
  const Expr within = require_quotient(op, experts, groups, "the number of experts");
  op.require(le(head_count(op, "top_k"), experts), "there must be top_k experts");
  unchecked_unless(op, le(head_count(op, "top_k"), within * chosen), "the chosen groups hold top_k experts");
  if (gives_scores) op.require(Cond(groups == 1) && le(experts, 512), "all the scores need one group of at most 512");
  const Shape routes{product(logits.sizes().span().first(logits.sizes().size() - 1)), experts};
  return {{logits.dtype, routes}, {DType::Float32, routes}, {DType::Float32, routes}};
}

Work router_cost(const CostQuery& q) {
  if (!q.node.has_input(2)) return costs::per_input<4>(q);
  const Expr experts = q.size(2, 0);
  return {.macs = q.count(0) * experts, .other = 2 * q.size(0, 0) * experts};
}

}  // namespace

void add_experts(OpTable& table) {
  OpTable::Domain ms = table.domain(kDomain);
  ms.add("MoE", Since{1}, mixture_of_experts);
  ms.add("MoEGroupRouter", Since{1}, group_router, {.cost = router_cost});
  ms.add("QMoE", Since{1}, quantized_mixture);
}

}  // namespace sw::microsoft
