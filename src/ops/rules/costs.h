// What families of operators cost, whatever the framework (`analysis/work.h`).
//
// Those that take only the query are cost rules as they stand. For the others a front end decodes the attributes.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "analysis/op_table.h"
#include "analysis/work.h"

namespace sw::costs {

/// Touches no element: a constant, or a node that only hands tensors on.
inline Work none(const CostQuery& /*q*/) { return {.moves_data = false}; }
/// Moves elements, and computes none.
inline Work copies(const CostQuery& /*q*/) { return {}; }
/// Copies its result out of input 0, and leaves the rest of that unread: a slice or a gather.
Work picks(const CostQuery& q);
/// Writes its results, and reads no element.
Work fills(const CostQuery& q);

template <int kInput>
Work stores(const CostQuery& /*q*/) {
  return {.stored = kInput};
}

template <int kOperations = 1>
Work per_result(const CostQuery& q) {
  return {.other = kOperations * q.result_count()};
}

template <int kOperations = 1, int kInput = 0>
Work per_input(const CostQuery& q) {
  return {.other = kOperations * q.count(kInput)};
}

/// Combines any number of inputs, element by element.
Work variadic(const CostQuery& q);

/// The maximum, a subtraction, an exponential, the sum and a division.
inline constexpr auto softmax = per_result<5>;
/// The mean, a subtraction, a square, its mean, a division, the scale and the bias.
inline constexpr auto normalization = per_input<7>;
/// A square, its mean, a division and the scale.
inline constexpr auto rms_normalization = per_input<4>;
/// A scale and an offset, as in quantization or in a batch normalization with stored statistics.
inline constexpr auto affine = per_result<2>;
/// Each of 2 by 2, or 4 by 4, neighbours is weighed and added.
inline constexpr auto bilinear = per_result<8>;
inline constexpr auto bicubic = per_result<32>;

/// Stands for the bias of an operator that takes none.
inline constexpr int kNoBias = -1;

/// Each element of output 0 is a sum of `inner` products, and of input `bias` if the node has it.
Work products(const CostQuery& q, Expr inner, int bias = kNoBias);

/// The inner index is the last axis of input 0.
template <int kBias = kNoBias>
Work matmul(const CostQuery& q) {
  return products(q, q.size(0, -1), kBias);
}

/// The weights of one filter: the sizes of input `filter`, but for the axis that numbers the filters.
Expr filter_size(const CostQuery& q, int filter, int filters_axis);

/// Each output element takes one filter. `kAxis` is the axis of the weights that runs over the output's channels.
template <int kFilter = 1, int kBias = 2, int kAxis = 0>
Work convolution(const CostQuery& q) {
  return products(q, filter_size(q, kFilter, kAxis), kBias);
}

/// Each element of the image is spread by one filter. `kAxis` runs over the image's channels.
template <int kImage = 0, int kFilter = 1, int kBias = 2, int kAxis = 0>
Work transposed_convolution(const CostQuery& q) {
  return {.macs = q.count(kImage) * filter_size(q, kFilter, kAxis),
          .other = q.node.has_input(kBias) ? q.result_count() : 0,
          .is_product = true};
}

/// One operation for each output element and each place in its window.
Work pool(const CostQuery& q, const std::optional<Ints>& window);

/// Operands are contracted in pairs from the left, and a label is summed as soon as nothing later has it.
Work einsum(const CostQuery& q, std::string_view equation);

/// At each of `steps`, which counts the batch too, all of `weights` are used once and `units` states are updated.
Work recurrence(Expr steps, Expr weights, Expr units, int gates);

/// The scores, their scale and softmax, and the weighted sum of values. `queries` and `results` count elements, and
/// `rows` the queries of all heads, each of which meets all `keys`, masked or not.
Work attention(Expr queries, Expr results, Expr rows, Expr keys);

/// Transforms of `length` points each, at the customary 5*n*ceil(log2(n)) operations of a fast one.
Work fourier(Expr transforms, Expr length);

/// The one element of input 0, which steers a branch.
Expr selector(const CostQuery& q);
Expr trips(const CostQuery& q);
/// Runs the subgraph that an attribute holds so many times.
Work running(const CostQuery& q, std::string_view attribute, Expr times);
/// Runs `then_branch` where the condition holds, and `else_branch` elsewhere.
Work either_branch(const CostQuery& q, Cond condition);

/// Gives several operators one rule.
void set(OpTable::Domain domain, std::initializer_list<std::string_view> names, CostRule cost);

}  // namespace sw::costs
