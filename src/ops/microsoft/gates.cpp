// Gates, gated norms, and the mixing of several residual streams.
#include <vector>

#include "ops/microsoft/families.h"
#include "ops/rules/axes.h"
#include "ops/rules/conditions.h"
#include "ops/rules/costs.h"

namespace sw::microsoft {
namespace {

using namespace rules;

Shape with_tail(Shape rows, const Shape& tail) {
  rows.append(tail);
  return rows;
}

/// The sizes before the last, which must be there and not be 0.
Shape rows_before_features(Op& op, const Tensor& x) {
  op.expect(x.rank() >= 1, "the input must not be a scalar");
  op.require(ge(x.size(-1), 1), "the last axis must not be empty");
  return Shape(x.sizes().span().first(x.sizes().size() - 1));
}

/// Requires a tensor to have one of these shapes.
void require_any_shape(Op& op, const Tensor* tensor, std::span<const Shape> shapes, std::string_view what) {
  if (!tensor) return;
  if (!tensor->ranked()) return op.unchecked("an input's rank is unknown");
  Cond fits(false);
  for (const Shape& shape : shapes) {
    Cond same(shape.size() == tensor->sizes().size());
    for (int axis = 0; axis < tensor->rank() && !same.is_false(); ++axis)
      same = same && eq(tensor->size(axis), shape[axis]);
    fits = fits || same;
  }
  op.require(fits, "{} must have a shape such as {}", what, to_string(shapes.front()));
}

Tensor gated_add(Op& op) {
  const Tensor& x = op.input(0);
  if (!x.ranked()) return op.unranked(x.dtype);
  const Tensor* projection = op.optional_input(3);
  if (projection) op.unchecked(kNoCpuKernel);
  const Expr gates = projection ? op.sizes(*projection, 2, "the gate's weights")[0] : 1;
  op.require_shape(&op.input(1), x.sizes(), "the second term");
  op.require_shape(&op.input(2), with_tail(rows_before_features(op, x), {gates}), "the gate");
  return x.like();
}

Tensor gated_rms_norm(Op& op) {
  const Tensor& x = op.input(0);
  if (!x.ranked()) return op.unranked(x.dtype);
  op.expect(x.rank() >= 1, "the input must not be a scalar");
  const Tensor& scale = op.input(1);
  op.require_shape(&op.input(2), x.sizes(), "the gate");
  require_quotient(op, x.size(-1), scale.ranked() ? scale.count() : op.unknown_size(), "the last size");
  return x.like();
}

Tensors attention_gates(Op& op) {
  const Tensor& a = op.input(0);
  if (!a.ranked()) return Tensors(2, op.unranked(a.dtype));
  rows_before_features(op, a);
  for (const Tensor* vector : op.inputs(1, 2)) presume_count(op, vector, a.size(-1), "a vector for the heads");
  if (op.has_output(1)) op.require_shape(&op.input(3), a.sizes(), "the second projection");
  return Tensors(2, a.like());
}

Tensors engram_gate(Op& op) {
  const Shape keys = op.sizes(op.input(0), 4, "the keys");
  op.require_shape(&op.input(1), keys, "the queries");
  op.require_shape(&op.input(2), {keys[0], keys[1], keys[3]}, "the values");
  for (const Tensor* scale : {&op.input(3), &op.input(4), op.has_output(1) ? &op.input(5) : op.optional_input(5)})
    op.require_shape(scale, {keys[2], keys[3]}, "each scale");
  return Tensors(2, Tensor(op.input(0).dtype, keys));
}

Tensor scaled_silu(Op& op) {
  expect_rank(op, op.optional_input(1), 0, "the scale");
  return op.input(0).like();
}

/// `[rows..., branches, width]`, or with `num_branches` the same with its last two axes as one.
struct Streams {
  Shape rows;
  Expr branches;
  Expr width;
  bool is_flat;

  explicit Streams(Op& op) : is_flat(op.flag("num_branches")) {
    const Tensor& x = op.input(0);
    rows = rows_before_features(op, x);
    if (is_flat) {
      branches = head_count(op, "num_branches");
      width = require_quotient(op, x.size(-1), branches, "the last size");
      return;
    }
    op.expect(!rows.empty(), "streams need an axis of branches, or num_branches");
    branches = rows.back();
    width = x.size(-1);
    rows.pop_back();
    op.require(ge(branches, 1), "there must be a branch");
  }

  /// A gate has a number for each branch, or for each feature of each.
  std::vector<Shape> gate_shapes() const {
    return {with_tail(rows, {branches}), with_tail(rows, {branches, 1}), with_tail(rows, {branches, width})};
  }
};

Tensor branchwise_rms_norm(Op& op) {
  if (!op.input(0).ranked()) return op.unranked(op.input(0).dtype);
  const Streams x(op);
  const std::vector<Shape> shapes{{x.width}, {x.branches * x.width}, {x.branches, x.width}};
  require_any_shape(op, op.optional_input(1), shapes, "the scale");
  return op.input(0).like();
}

Tensor mix_streams_into_one(Op& op) {
  if (!op.input(0).ranked()) return op.unranked(op.input(0).dtype);
  const Streams x(op);
  std::vector<Shape> shapes = x.gate_shapes();
  if (x.is_flat) shapes.push_back(op.input(0).sizes());
  require_any_shape(op, &op.input(1), shapes, "the gate");
  return {op.input(0).dtype, with_tail(x.rows, {x.width})};
}

Tensor mix_into_streams(Op& op) {
  if (!op.input(0).ranked()) return op.unranked(op.input(0).dtype);
  const Streams x(op);
  op.require_shape(&op.input(1), with_tail(x.rows, {x.width}), "the block's output");
  require_any_shape(op, &op.input(2), x.gate_shapes(), "the gate");
  op.require_shape(op.optional_input(3), with_tail(x.rows, {x.branches, x.branches}), "the mixing matrix");
  return op.input(0).like();
}

/// These inputs begin with the axes of the tokens, as the results do, and each token is worked on alone.
template <int... kInputs>
AxisUse token_axes(const AxisQuery& q) {
  if (((q.input != kInputs) && ...)) return {};
  return q.is(-1) ? AxisUse::mixes() : AxisUse::keeps(q.axis);
}

template <int... kInputs>
AxisUse stream_axes(const AxisQuery& q) {
  const std::optional<int> rank = q.node.rank(0);
  if (!rank || ((q.input != kInputs) && ...)) return {};
  return q.axis < *rank - (q.node.flag("num_branches") ? 1 : 2) ? AxisUse::keeps(q.axis) : AxisUse::mixes();
}

/// The mixing matrix makes each stream a sum over all of them.
Work mixing_cost(const CostQuery& q) {
  return {.macs = q.node.has_input(3) ? q.count(0) * q.size(3, -1) : 0, .other = 2 * q.count(0)};
}

}  // namespace

void add_gates(OpTable& table) {
  OpTable::Domain ms = table.domain(kDomain);
  ms.add("BranchwiseRMSNorm", Since{1}, branchwise_rms_norm,
         {.axes = stream_axes<0>, .cost = costs::rms_normalization});
  ms.add("EngramGate", Since{1}, engram_gate, {.axes = stream_axes<0, 1, 2>, .cost = costs::per_input<11>});
  ms.add("GatedAdd", Since{1}, gated_add, {.axes = token_axes<0, 1, 2>, .cost = costs::per_result<2>});
  ms.add("GatedRMSNorm", Since{1}, gated_rms_norm, {.axes = token_axes<0, 2>, .cost = costs::per_input<7>});
  ms.add("HyperConnectionPostMix", Since{1}, mix_into_streams, {.axes = stream_axes<0, 1, 2, 3>, .cost = mixing_cost});
  ms.add("HyperConnectionPreMix", Since{1}, mix_streams_into_one,
         {.axes = stream_axes<0, 1>, .cost = costs::per_input<2>});
  ms.add("LinearAttentionGate", Since{1}, attention_gates, {.axes = token_axes<0, 3>, .cost = costs::per_input<4>});
  ms.add("ScaledSiLU", Since{1}, scaled_silu, {.traits = Trait::Elementwise, .cost = costs::per_result<3>});
}

}  // namespace sw::microsoft
