#include <algorithm>
#include <cmath>

#include "kernels/evaluation.h"
#include "kernels/walk.h"
#include "rewrite/simplify/passes.h"

namespace sw {
namespace {

/// The elements of a float constant that varies along `axis` of `result` only, one for each index of that axis.
std::optional<std::vector<double>> per_channel(const Workspace& w, ValueId value, const Tensor& result, int axis) {
  const std::optional<Constant> constant = w.constant(value);
  const std::optional<int64_t> channels = result.size(axis).constant();
  if (!constant || !channels || std::ssize(constant->shape) > result.rank()) return std::nullopt;
  const int64_t own_axis = axis - (result.rank() - std::ssize(constant->shape));
  const bool is_scalar = constant->count() == 1;
  if (!is_scalar && (own_axis < 0 || constant->shape[own_axis] != *channels || constant->count() != *channels))
    return std::nullopt;
  std::optional<std::vector<double>> elements = constant->reals();
  if (elements && is_scalar) elements->resize(static_cast<size_t>(*channels), elements->front());
  return elements;
}

/// What `node` does to its operand number `index`, if it scales and shifts each channel by constants.
std::optional<ChannelAffine> as_affine(const Workspace& w, NodeId node, size_t index, int axis) {
  const Form form = w.match->form(node);
  if (form == Form::Other) {
    std::optional<ChannelAffine> affine = index == 0 ? w.match->channel_affine(node) : std::nullopt;
    return affine && affine->axis == axis ? affine : std::nullopt;
  }
  std::optional<std::vector<double>> operand =
      per_channel(w, w.input(node, 1 - index), w.facts[w.input(node, index)], axis);
  if (!operand || (index == 1 && form != Form::Add && form != Form::Mul)) return std::nullopt;
  for (double& x : *operand) x = form == Form::Sub ? -x : form == Form::Div ? 1 / x : x;
  ChannelAffine affine{axis, std::vector(operand->size(), 1.0), std::vector(operand->size(), 0.0)};
  (form == Form::Add || form == Form::Sub ? affine.shift : affine.scale) = std::move(*operand);
  return affine;
}

/// The constant, unless rounding to its type overflows.
std::optional<Constant> finite_constant(DType dtype, const Ints& shape, std::span<const double> elements) {
  Constant constant = rounded_constant(dtype, shape, elements);
  const bool is_finite = std::ranges::all_of(*constant.reals(), [](double x) { return std::isfinite(x); });
  return is_finite ? std::optional(std::move(constant)) : std::nullopt;
}

/// Whether a weight kept its digits when it was scaled to `exact` and stored. One that underflows does not, and a large
/// input makes the loss as large as the result: in float16, 0.001/40000 is 0, though 30000 times that is not.
bool keeps_precision(double exact, double stored, DType dtype) {
  return std::abs(stored - exact) <= std::ldexp(std::abs(exact), 1 - significand_bits(dtype));
}

std::optional<Constant> scaled_weights(const Constant& weights, const Linear& linear, std::span<const double> scale) {
  std::optional<std::vector<double>> elements = weights.reals();
  const auto axis = static_cast<size_t>(linear.weight_axis);
  if (!elements || elements->empty() || axis >= weights.shape.size() ||
      weights.shape[axis] * linear.groups != std::ssize(scale))
    return std::nullopt;
  const int64_t run = count_from(weights.shape, axis + 1);
  const int64_t per_group = weights.count() / linear.groups;
  for (int64_t i = 0; i < weights.count(); i += run) {
    const double factor = scale[i / per_group * weights.shape[axis] + i / run % weights.shape[axis]];
    for (int64_t j = i; j < i + run; ++j) (*elements)[j] *= factor;
  }
  std::optional<Constant> scaled = finite_constant(weights.dtype, weights.shape, *elements);
  const auto is_kept = [&](double exact, double stored) { return keeps_precision(exact, stored, weights.dtype); };
  return scaled && std::ranges::equal(*elements, *scaled->reals(), is_kept) ? scaled : std::nullopt;
}

std::optional<Constant> shifted_bias(const Workspace& w, const Linear& linear, const ChannelAffine& affine,
                                     DType dtype) {
  const int64_t channels = std::ssize(affine.scale);
  std::optional<std::vector<double>> bias = std::vector(affine.scale.size(), 0.0);
  if (linear.bias) bias = per_channel(w, linear.bias, Tensor(dtype, Shape{1, channels}), 1);
  if (!bias) return std::nullopt;
  for (size_t c = 0; c < bias->size(); ++c) (*bias)[c] = (*bias)[c] * affine.scale[c] + affine.shift[c];
  return finite_constant(dtype, {channels}, *bias);
}

bool fuse_affine(Workspace& w, FoldBudget& budget, NodeId node, size_t index) {
  const ValueId product = w.input(node, index);
  const NodeId inner = w.sole_producer(product);
  const std::optional<Linear> linear = inner ? w.match->linear(inner) : std::nullopt;
  if (!linear || !w.same_shape(product, w.output(node))) return false;
  const std::optional<Constant> weights = w.constant(linear->weights);
  const std::optional<ChannelAffine> affine = weights ? as_affine(w, node, index, linear->channel_axis) : std::nullopt;
  if (!affine || !is_float(weights->dtype) || bit_width(weights->dtype) < 16) return false;
  const std::optional<Constant> bias = shifted_bias(w, *linear, *affine, weights->dtype);
  if (!bias) return false;

  std::vector<Constant> made{*bias};
  Wide freed = bytes_freed_with(w, node) + bytes_freed_with(w, inner, linear->bias);
  const bool scales = std::ranges::any_of(affine->scale, [](double factor) { return factor != 1; });
  if (scales) {
    const Wide old_weights = bytes_freed_with(w, inner, linear->weights);
    if (!budget.may_compute(weights->byte_count(), old_weights)) return false;
    std::optional<Constant> scaled = scaled_weights(*weights, *linear, affine->scale);
    if (!scaled) return false;
    made.push_back(std::move(*scaled));
    freed += old_weights;
  }
  if (!budget.may_store(w, made, freed)) return false;

  w.build->place(w.model[node].graph, w.model[linear->weights].name);
  const ValueId new_weights = scales ? w.build->literal(made.back()) : linear->weights;
  w.build->place(inner);
  w.build->set_weights(inner, new_weights, w.build->literal(*bias));
  w.absorb(w.output(node), product);
  return true;
}

bool fuse_gemm(Workspace& w, NodeId add, size_t index) {
  const ValueId product = w.input(add, index);
  const ValueId bias = w.input(add, 1 - index);
  const NodeId matmul = w.sole_producer(product);
  if (!matmul || w.match->form(matmul) != Form::MatMul || !w.is_literal(bias)) return false;
  const auto is_matrix = [&](ValueId value) { return w.facts[value].ranked() && w.facts[value].rank() == 2; };
  return is_matrix(w.input(matmul, 0)) && is_matrix(w.input(matmul, 1)) && w.same_shape(product, w.output(add)) &&
         w.replace(w.output(add), w.build->gemm(w.input(matmul, 0), w.input(matmul, 1), bias));
}

bool fuse_pad(Workspace& w, NodeId node, const Linear& linear) {
  const NodeId pad = linear.takes_pads ? w.producer(w.input(node), Form::Pad) : NodeId();
  const std::optional<Padding> padding = pad ? w.match->padding(pad) : std::nullopt;
  if (!padding || !padding->adds_zeros() || padding->before.size() < 3) return false;
  const Tensor& data = w.facts[w.input(pad)];
  for (int axis = 0; axis < data.rank(); ++axis) {
    // A convolution pads only its spatial axes, and a runtime need not take an empty image.
    const bool is_padded = padding->before[axis] != 0 || padding->after[axis] != 0;
    if (is_padded && (axis < 2 || !w.facts.scope().provably(gt(data.size(axis), 0)))) return false;
  }
  w.build->add_pads(node, *padding);
  w.rewriter.set_input(node, 0, w.input(pad));
  return true;
}

}  // namespace

bool fuse(Workspace& w, PassState& state, NodeId node) {
  if (w.is_gated(node) || !w.output(node)) return false;
  switch (w.match->form(node)) {
    case Form::Add:
      if (fuse_gemm(w, node, 0) || fuse_gemm(w, node, 1)) return true;
      [[fallthrough]];
    case Form::Sub:
    case Form::Mul:
    case Form::Div: return fuse_affine(w, state.budget, node, 0) || fuse_affine(w, state.budget, node, 1);
    case Form::Other:
      if (const std::optional<Linear> linear = w.match->linear(node)) return fuse_pad(w, node, *linear);
      return fuse_affine(w, state.budget, node, 0);
    default: return false;
  }
}

}  // namespace sw
