// A normalization is found in two steps. Its core, `u/sqrt(mean(u*u) + epsilon)`, becomes a node with a scale of ones:
// a layer normalization of `x` if `u` is `x - mean(x)`. That node then takes in the scale and the bias that follow it.
#include <algorithm>
#include <array>

#include "graph/axes.h"
#include "kernels/evaluation.h"
#include "rewrite/simplify/compound/polynomial.h"
#include "rewrite/simplify/passes.h"

namespace sw {
namespace {

using NormKind = Normalization::Kind;

struct Statistic : Summation {
  ValueId of;
  double weight = 1;  ///< How many means it is.
};

/// Whether a tensor broadcasts as one that has the sizes of `whole` on some axes, and 1 on the others.
bool spans_just(const Workspace& w, const Tensor& part, const Tensor& whole, FunctionRef<bool(int)> is_spanned) {
  if (!part.ranked() || !whole.ranked() || part.rank() > whole.rank()) return false;
  for (int axis = 0; axis < whole.rank(); ++axis) {
    const int own = axis - (whole.rank() - part.rank());
    if (!w.provably_equal(own < 0 ? 1 : part.size(own), is_spanned(axis) ? whole.size(axis) : 1)) return false;
  }
  return true;
}

bool has_axis(const Ints& axes, int axis) { return std::ranges::count(axes, axis) > 0; }

/// A multiple of a sum, under any shape.
std::optional<Statistic> summed(const Workspace& w, ValueId value) {
  const RealPolynomial terms = multiplied_out(w, before_view(w, value));
  const NodeId node = terms.size() == 1 ? w.producer(before_view(w, terms[0].only_base())) : NodeId();
  const std::optional<Summation> sum = node ? w.match->summation(node) : std::nullopt;
  if (!sum) return std::nullopt;
  Statistic found{*sum, w.input(node), terms[0].coefficient};
  for (const int64_t axis : sum->averages ? Ints() : sum->axes)
    found.weight *= static_cast<double>(w.facts[found.of].size(static_cast<int>(axis)).constant().value_or(0));
  return found;
}

bool broadcasts_back(const Workspace& w, ValueId value, const Statistic& sum) {
  return spans_just(w, w.facts[value], w.facts[sum.of], [&](int axis) { return !has_axis(sum.axes, axis); });
}

/// Whether a term is `-mean(x)`.
bool is_minus_mean(const Workspace& w, const RealTerm& term, ValueId x, const Ints& axes) {
  const std::optional<Statistic> mean = term.only_base() ? summed(w, term.only_base()) : std::nullopt;
  return mean && mean->of == x && mean->axes == axes && !mean->squares && broadcasts_back(w, term.only_base(), *mean) &&
         is_about(term.coefficient * mean->weight, -1, w.facts[x].dtype);
}

/// The `x` of which `u` is `x - mean(x)`.
ValueId uncentred(const Workspace& w, ValueId u, const Ints& axes) {
  const RealPolynomial terms = multiplied_out(w, u);
  for (size_t i = 0; i < 2 && terms.size() == 2; ++i) {
    const ValueId x = terms[i].only_base();
    if (x && terms[i].coefficient == 1 && is_minus_mean(w, terms[1 - i], x, axes)) return x;
  }
  return {};
}

/// `mean(u*u) + epsilon`
struct Spread {
  ValueId u;
  Ints axes;
  float epsilon = 0;
  bool is_variance = false;  ///< `mean(u)**2` is taken off it.
};

/// If `factor` times the sum is `mean(u*u)`: that `u`.
ValueId mean_squared(const Workspace& w, const Statistic& sum, double factor) {
  const RealPolynomial square = sum.squares ? RealPolynomial{{1, {{sum.of, 2}}}} : multiplied_out(w, sum.of);
  if (square.size() != 1 || square[0].factors.size() != 1 || square[0].factors[0].power != 2) return {};
  const ValueId u = square[0].factors[0].base;
  return is_about(factor * sum.weight * square[0].coefficient, 1, w.facts[u].dtype) && w.same_shape(u, sum.of)
             ? u
             : ValueId();
}

/// JAX's spelling: `mean(u*u) - mean(u)**2`, which it keeps from rounding to less than 0.
std::optional<Spread> variance_by_moments(const Workspace& w, ValueId value) {
  ValueId difference = before_view(w, value);
  const std::optional<Ramp> floor = w.producer(difference) ? w.match->ramp(w.producer(difference)) : std::nullopt;
  if (floor && floor->slope == 1 && floor->offset == 0 && floor->low == 0 && floor->high == Ramp().high)
    difference = floor->x;
  const RealPolynomial terms = multiplied_out(w, difference);
  if (terms.size() != 2) return std::nullopt;
  const auto [minus, plus] = std::ranges::minmax(terms, {}, &RealTerm::coefficient);
  if (!plus.only_base() || minus.factors.size() != 1 || minus.factors[0].power != 2) return std::nullopt;
  const std::optional<Statistic> second = summed(w, plus.only_base());
  const std::optional<Statistic> first = summed(w, minus.factors[0].base);
  if (!first || !second || first->squares || first->axes != second->axes) return std::nullopt;
  const bool is_variance = mean_squared(w, *second, plus.coefficient) == first->of &&
                           is_about(minus.coefficient * first->weight * first->weight, -1, w.facts[value].dtype) &&
                           w.same_shape(plus.only_base(), minus.factors[0].base) && broadcasts_back(w, value, *first);
  return is_variance ? std::optional(Spread{.u = first->of, .axes = first->axes, .is_variance = true}) : std::nullopt;
}

std::optional<Spread> spread(const Workspace& w, ValueId value) {
  const RealPolynomial terms = multiplied_out(w, value);
  const RealTerm& last = terms.back();
  if (terms.size() > 2 || (terms.size() == 2 && !terms[0].factors.empty()) || !last.only_base()) return std::nullopt;
  std::optional<Spread> found;
  if (const std::optional<Statistic> sum = summed(w, last.only_base())) {
    const ValueId u = mean_squared(w, *sum, last.coefficient);
    if (u && broadcasts_back(w, last.only_base(), *sum)) found = {u, sum->axes};
  } else if (last.coefficient == 1) {
    found = variance_by_moments(w, last.only_base());
  }
  if (found && terms.size() == 2) found->epsilon = static_cast<float>(terms[0].coefficient);
  return found && found->epsilon >= 0 ? found : std::nullopt;
}

/// A term `rest/sqrt(spread)`.
struct Standardized {
  Spread spread;
  RealTerm rest;
};

std::optional<Standardized> standardized(const Workspace& w, RealTerm term) {
  const auto root = std::ranges::find(term.factors, -0.5, &RealFactor::power);
  const std::optional<Spread> found = root == term.factors.end() ? std::nullopt : spread(w, root->base);
  if (!found || term.coefficient != 1) return std::nullopt;
  term.factors.erase(root);
  return Standardized{*found, std::move(term)};
}

/// Folding makes a constant of it, if the file can afford one.
ValueId filled_with(Workspace& w, double number, DType dtype, const Ints& shape) {
  return w.build->expand(w.build->literal(rounded_constant(dtype, {}, std::array{number})), w.build->integers(shape));
}

std::optional<Ints> static_sizes(const Tensor& x, const Ints& axes) {
  Ints sizes;
  for (const int64_t axis : axes) sizes.push_back(x.size(static_cast<int>(axis)).constant().value_or(0));
  return std::ranges::count(sizes, 0) == 0 ? std::optional(sizes) : std::nullopt;
}

/// An operand that varies along just these axes of `x`, in their shape.
ValueId as_parameter(Workspace& w, ValueId operand, const Tensor& x, const Ints& axes) {
  const std::optional<Ints> shape = static_sizes(x, axes);
  if (!shape || !spans_just(w, w.facts[operand], x, [&](int axis) { return has_axis(axes, axis); })) return {};
  if (w.facts[operand].static_shape() == shape) return operand;
  if (w.facts[operand].from_data) return {};  // A Reshape on every run would save nothing.
  return w.build->reshape(operand, w.build->integers(*shape), w.build->usual_zero());
}

/// `scale` and `bias` may be none. One axis that is not the last is moved there and back.
ValueId normalized_over(Workspace& w, ValueId x, NormKind kind, const Spread& over, ValueId scale, ValueId bias) {
  const Tensor& data = w.facts[x];
  const int first = data.rank() - static_cast<int>(over.axes.size());
  const bool is_trailing = over.axes.front() == first;
  const std::optional<Ints> shape = static_sizes(data, over.axes);
  if (!shape || (!is_trailing && over.axes.size() > 1)) return {};
  const Normalization norm{
      .kind = kind,
      .axis = first,
      .epsilon = over.epsilon,
      .scale = scale ? as_parameter(w, scale, data, over.axes) : filled_with(w, 1, data.dtype, *shape),
      .bias = bias ? as_parameter(w, bias, data, over.axes) : ValueId()};
  if (!norm.scale || (bias && !norm.bias)) return {};
  if (is_trailing) return w.build->normalize(x, norm);

  Ints there = first_axes(data.rank());
  Ints back = there;
  std::rotate(there.begin() + over.axes[0], there.begin() + over.axes[0] + 1, there.end());
  std::rotate(back.begin() + over.axes[0], back.end() - 1, back.end());
  const ValueId moved = w.build->transpose(x, there);
  const ValueId result = moved ? w.build->normalize(moved, norm) : ValueId();
  return result ? w.build->transpose(result, back) : ValueId();
}

/// `u/sqrt(spread)`, perhaps times a scale.
ValueId fuse_core(Workspace& w, ValueId result, const RealTerm& term) {
  const std::optional<Standardized> found = standardized(w, term);
  const std::optional<RealTerm> scale =
      found && !found->spread.is_variance ? found->rest.without(found->spread.u) : std::nullopt;
  if (!scale || (!scale->factors.empty() && !scale->only_base()) || !w.same_shape(found->spread.u, result)) return {};
  const ValueId x = uncentred(w, found->spread.u, found->spread.axes);
  if (x && w.same_shape(x, result))
    return normalized_over(w, x, NormKind::Layer, found->spread, scale->only_base(), {});
  return normalized_over(w, found->spread.u, NormKind::RootMeanSquare, found->spread, scale->only_base(), {});
}

/// TensorFlow's spelling: `x*k - mean(x)*k + bias`, where `k` is `scale/sqrt(spread)`.
ValueId fuse_distributed(Workspace& w, ValueId result, const RealTerm& plus, const RealTerm& minus, ValueId bias) {
  for (const RealFactor& k : plus.factors) {
    const std::optional<RealTerm> data = plus.without(k.base);
    const std::optional<RealTerm> mean = minus.without(k.base);
    const ValueId x = data && mean && data->coefficient == 1 ? data->only_base() : ValueId();
    if (!x || !w.same_shape(x, result)) continue;
    const RealPolynomial factor = multiplied_out(w, k.base);
    const std::optional<Standardized> found = factor.size() == 1 ? standardized(w, factor[0]) : std::nullopt;
    if (found && (found->rest.factors.empty() || found->rest.only_base()) &&
        is_minus_mean(w, *mean, x, found->spread.axes) &&
        (found->spread.is_variance ? found->spread.u : uncentred(w, found->spread.u, found->spread.axes)) == x)
      return normalized_over(w, x, NormKind::Layer, found->spread, found->rest.only_base(), bias);
  }
  return {};
}

/// `(x - mean(x))/sqrt(variance)`, perhaps times a scale. Nothing else reads that difference, so it is multiplied out.
ValueId fuse_by_moments(Workspace& w, ValueId result, const RealTerm& plus, const RealTerm& minus) {
  const std::optional<Standardized> found = standardized(w, plus);
  if (!found || !found->spread.is_variance || !w.same_shape(found->spread.u, result)) return {};
  const ValueId x = found->spread.u;
  const std::optional<RealTerm> scale = found->rest.without(x);
  if (!scale || (!scale->factors.empty() && !scale->only_base())) return {};
  RealTerm mean = minus;
  for (const RealFactor& shared : plus.factors) {
    if (shared == RealFactor{x, 1}) continue;
    const auto same = std::ranges::find(mean.factors, shared);
    if (same == mean.factors.end()) return {};
    mean.factors.erase(same);
  }
  if (!is_minus_mean(w, mean, x, found->spread.axes)) return {};
  return normalized_over(w, x, NormKind::Layer, found->spread, scale->only_base(), {});
}

ValueId fuse_formula(Workspace& w, ValueId result) {
  const RealPolynomial terms = multiplied_out(w, result);
  if (terms.size() == 1) return fuse_core(w, result, terms[0]);
  const ValueId bias = terms.size() == 3 && terms[0].coefficient == 1 ? terms[0].only_base() : ValueId();
  if (terms.size() != 2 && !bias) return {};
  const auto [minus, plus] = std::ranges::minmax(std::span(terms).last(2), {}, &RealTerm::coefficient);
  const ValueId fused = fuse_distributed(w, result, plus, minus, bias);
  return fused || bias ? fused : fuse_by_moments(w, result, plus, minus);
}

bool adds_nothing(const Workspace& w, const Normalization& norm) { return !norm.bias || fill_of(w, norm.bias) == 0; }
bool is_plain(const Workspace& w, const Normalization& norm) {
  return fill_of(w, norm.scale) == 1 && adds_nothing(w, norm);
}

/// Moves operand `1 - index` of an Add or a Mul into the normalization that gives the other, if need be across a
/// Transpose.
bool absorb_parameter(Workspace& w, NodeId node, size_t index) {
  const ValueId value = w.input(node, index);
  NodeId inner = w.sole_producer(value);
  std::optional<Ints> order;
  if (inner && w.match->form(inner) == Form::Transpose) {
    order = w.match->permutation(inner);
    inner = order ? w.sole_producer(w.input(inner)) : NodeId();
  }
  const std::optional<Normalization> norm = inner ? w.match->normalization(inner) : std::nullopt;
  if (!norm || norm->kind == NormKind::Instance || !w.same_shape(value, w.output(node))) return false;
  const bool scales = w.match->form(node) == Form::Mul;
  if (scales ? !is_plain(w, *norm) : norm->kind == NormKind::RootMeanSquare || !adds_nothing(w, *norm)) return false;

  const Tensor& data = w.facts[value];
  Ints axes = norm->kind == NormKind::Group ? Ints{1} : Ints(first_axes(data.rank()).span().subspan(norm->axis));
  if (order && axes.size() > 1) return false;
  if (order) axes[0] = std::ranges::find(*order, axes[0]) - order->begin();
  const ValueId parameter = as_parameter(w, w.input(node, 1 - index), data, axes);
  if (!parameter) return false;
  w.build->set_weights(inner, scales ? parameter : norm->scale, scales ? ValueId() : parameter);
  w.absorb(w.output(node), value);
  return true;
}

/// `x` is viewed as `[batch, groups, ...]`, normalized over the rest, and viewed as it was.
ValueId fuse_groups(Workspace& w, NodeId view) {
  const NodeId inner = w.sole_producer(w.input(view));
  const std::optional<Normalization> norm = inner ? w.match->normalization(inner) : std::nullopt;
  if (!norm || !(norm->kind == NormKind::Instance || (norm->kind == NormKind::Layer && norm->axis == 2))) return {};
  const NodeId grouping = w.producer(w.input(inner));
  if (!grouping || !is_view(w, grouping) || !is_plain(w, *norm)) return {};
  const Tensor& result = w.facts[w.output(view)];
  const Tensor& grouped = w.facts[w.input(inner)];
  if (!result.ranked() || result.rank() < 3 || grouped.rank() < 3 || result.dtype == DType::Float64) return {};
  const Expr batch = result.size(0);
  const int64_t channels = result.size(1).constant().value_or(0);
  const int64_t groups = grouped.size(1).constant().value_or(0);
  if (channels == 0 || groups == 0 || channels % groups != 0 || !w.provably_equal(batch, grouped.size(0))) return {};
  // The reference's GroupNormalization fails on an empty tensor.
  if (!std::ranges::all_of(result.sizes(), [&](Expr size) { return w.facts.scope().provably(gt(size, 0)); })) return {};

  ValueId x = w.input(grouping);
  if (!w.same_shape(x, w.output(view))) {
    // A view that flattened the image was merged with the grouping.
    const Tensor& image = w.facts[x];
    if (result.rank() != 3 || !image.ranked() || image.rank() == 0 || !w.provably_equal(image.size(0), batch))
      return {};
    x = w.build->reshape(x, w.build->integers(Ints{0, channels, -1}), Zero::CopiesSize);
  }
  const Normalization fused{.kind = NormKind::Group,
                            .groups = groups,
                            .epsilon = norm->epsilon,
                            .scale = filled_with(w, 1, result.dtype, {channels}),
                            .bias = filled_with(w, 0, result.dtype, {channels})};
  return x ? w.build->normalize(x, fused) : ValueId();
}

}  // namespace

bool fuse_normalization(Workspace& w, PassState& state, NodeId node) {
  const ValueId result = w.output(node);
  if (!ends_formula(w, node))
    return state.takes_expanded && is_view(w, node) && w.replace(result, fuse_groups(w, node));
  const Form form = w.match->form(node);
  if ((form == Form::Add || form == Form::Mul) && (absorb_parameter(w, node, 0) || absorb_parameter(w, node, 1)))
    return true;
  return w.replace(result, fuse_formula(w, result));
}

}  // namespace sw
