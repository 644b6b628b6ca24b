// Each activation here is `x` times a gate of `x`.
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "rewrite/simplify/compound/polynomial.h"
#include "rewrite/simplify/passes.h"

namespace sw {
namespace {

class GateReader {
 public:
  GateReader(Workspace& w, ValueId x) : w_(w), x_(x), dtype_(w.facts[x].dtype) {}

  /// `x*(constant + factor*gate)`, as one node.
  ValueId fuse(double constant, double factor, ValueId gate, bool takes_expanded) {
    const NodeId node = w_.rewriter.is_used_once(gate) ? w_.producer(gate) : NodeId();
    if (!node) return {};
    if (const std::optional<Ramp> ramp = whole_ramp(node))
      return constant == 0 && is_hard_sigmoid(*ramp, factor) ? w_.build->activate(x_, Activation::HardSwish)
                                                             : ValueId();

    const RealFunction function = w_.match->real_function(node);
    const std::optional<Cubic> argument = function == RealFunction::Other ? std::nullopt : cubic(w_.input(node));
    if (!argument || (*argument)[0] != 0 || (*argument)[2] != 0) return {};
    if (function == RealFunction::Sigmoid) {
      const bool is_swish = constant == 0 && factor == 1 && (*argument)[3] == 0;
      return is_swish && takes_expanded ? w_.build->activate(x_, Activation::Swish, (*argument)[1]) : ValueId();
    }

    if (!about(constant, 0.5) || !about(std::abs(factor), 0.5)) return {};
    // Both functions are odd.
    const double linear = std::copysign(1.0, factor) * (*argument)[1];
    const double cubed = std::copysign(1.0, factor) * (*argument)[3];
    if (function == RealFunction::Erf && about(linear, 1 / std::numbers::sqrt2) && cubed == 0)
      return w_.build->activate(x_, Activation::Gelu);
    constexpr double kTanhSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
    constexpr double kTanhCubic = 0.044715;
    if (function == RealFunction::Tanh && about(linear, kTanhSlope) && about(cubed, kTanhSlope * kTanhCubic))
      return w_.build->activate(x_, Activation::TanhGelu);
    return {};
  }

 private:
  /// The coefficient of each power of `x`.
  using Cubic = std::array<double, 4>;

  bool about(double found, double exact) const { return is_about(found, exact, dtype_); }

  std::optional<Cubic> cubic(ValueId value) const {
    if (value == x_) return Cubic{0, 1};
    Cubic result{};
    for (const RealTerm& term : multiplied_out(w_, value)) {
      const RealFactor factor = term.factors.empty() ? RealFactor{x_, 0} : term.factors[0];
      const bool fits = factor.power >= 0 && factor.power <= 3 && factor.power == std::floor(factor.power);
      if (term.factors.size() > 1 || factor.base != x_ || !fits) return std::nullopt;
      result[static_cast<size_t>(factor.power)] += term.coefficient;
    }
    return result;
  }

  /// With the ramp before it, where one node sets each bound.
  std::optional<Ramp> whole_ramp(NodeId node) const {
    const std::optional<Ramp> outer = w_.match->ramp(node);
    const bool only_clips = outer && outer->slope == 1 && outer->offset == 0 && outer->x != x_;
    const NodeId before = only_clips ? w_.producer(outer->x) : NodeId();
    std::optional<Ramp> inner = before ? w_.match->ramp(before) : std::nullopt;
    if (!inner) return outer;
    inner->low = std::clamp(inner->low, outer->low, outer->high);
    inner->high = std::clamp(inner->high, outer->low, outer->high);
    return inner;
  }

  /// Whether `factor` times the ramp is `clip(x/6 + 1/2, 0, 1)`.
  bool is_hard_sigmoid(const Ramp& ramp, double factor) const {
    const std::optional<Cubic> line = cubic(ramp.x);
    return line && (*line)[2] == 0 && (*line)[3] == 0 && ramp.low == 0 && about(factor * ramp.high, 1) &&
           about(factor * ramp.slope * (*line)[1], 1.0 / 6) &&
           about(factor * (ramp.slope * (*line)[0] + ramp.offset), 0.5);
  }

  Workspace& w_;
  ValueId x_;
  DType dtype_;
};

}  // namespace

bool fuse_activation(Workspace& w, PassState& state, NodeId node) {
  if (!ends_formula(w, node)) return false;
  const ValueId result = w.output(node);
  const RealPolynomial terms = multiplied_out(w, result);
  const RealTerm& gated = terms.back();
  if (terms.size() > 2 || gated.factors.size() != 2) return false;
  return std::ranges::any_of(gated.factors, [&](const RealFactor& factor) {
    const ValueId x = factor.base;
    const std::optional<RealTerm> gate = gated.without(x);
    if (!gate || !gate->only_base() || (terms.size() == 2 && terms[0].only_base() != x) || !w.same_shape(x, result))
      return false;
    const double constant = terms.size() == 2 ? terms[0].coefficient : 0;
    return w.replace(result,
                     GateReader(w, x).fuse(constant, gate->coefficient, gate->only_base(), state.takes_expanded));
  });
}

}  // namespace sw
