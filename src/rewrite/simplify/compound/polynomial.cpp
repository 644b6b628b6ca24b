#include "rewrite/simplify/compound/polynomial.h"

#include <algorithm>
#include <cmath>

#include "rewrite/simplify/passes.h"

namespace sw {
namespace {

/// Each is beyond every formula that is looked for.
constexpr size_t kMostTerms = 4;
constexpr int kMostExpandedNodes = 12;

RealPolynomial power_of(ValueId base, double power = 1) { return {{1, {{base, power}}}}; }

bool is_counting_number(double power) { return power > 0 && power == std::floor(power); }

RealTerm product_of(RealTerm a, const RealTerm& b) {
  a.coefficient *= b.coefficient;
  for (const RealFactor& factor : b.factors) {
    const auto same = std::ranges::find(a.factors, factor.base, &RealFactor::base);
    if (same != a.factors.end() && is_counting_number(same->power) && is_counting_number(factor.power))
      same->power += factor.power;
    else
      a.factors.push_back(factor);
  }
  return a;
}

RealPolynomial product_of(const RealPolynomial& a, const RealPolynomial& b) {
  RealPolynomial result;
  for (const RealTerm& left : a)
    for (const RealTerm& right : b) result.push_back(product_of(left, right));
  return result;
}

RealPolynomial sum_of(RealPolynomial a, const RealPolynomial& b, double sign) {
  for (const RealTerm& term : b) a.push_back({sign * term.coefficient, term.factors});
  return a;
}

class Expander {
 public:
  explicit Expander(const Workspace& w) : w_(w) {}

  RealPolynomial open(ValueId value) {
    if (const std::optional<double> number = only_number(w_.facts[value])) return {{*number, {}}};
    const NodeId node = w_.producer(value);
    if (!node || ++expanded_ > kMostExpandedNodes) return power_of(value);
    std::optional<RealPolynomial> result = expand(node);
    return result && result->size() <= kMostTerms ? std::move(*result) : power_of(value);
  }

 private:
  RealPolynomial operand(NodeId node, size_t index) {
    const ValueId value = w_.input(node, index);
    return w_.rewriter.is_used_once(value) || w_.facts[value].constant ? open(value) : power_of(value);
  }

  /// A root goes only into one plain factor: `sqrt(x*x)` is not `x`.
  RealPolynomial raised(NodeId node, size_t index, double power) {
    RealPolynomial base = operand(node, index);
    if (base.size() != 1) return power_of(w_.input(node, index), power);
    RealTerm& term = base[0];
    const bool is_plain = term.coefficient > 0 && term.factors.size() == 1 && std::abs(term.factors[0].power) == 1;
    const bool has_root =
        std::ranges::any_of(term.factors, [](RealFactor f) { return f.power != std::floor(f.power); });
    if (power != std::floor(power) ? !is_plain : has_root && power != -1) return power_of(w_.input(node, index), power);
    term.coefficient = std::pow(term.coefficient, power);
    for (RealFactor& factor : term.factors) factor.power *= power;
    return base;
  }

  std::optional<RealPolynomial> expand(NodeId node) {
    const Form form = w_.match->form(node);
    if (form == Form::Add || form == Form::Sub || form == Form::Mul || form == Form::Div) {
      const RealPolynomial left = operand(node, 0);
      if (form == Form::Div) return product_of(left, raised(node, 1, -1));
      return form == Form::Mul ? product_of(left, operand(node, 1))
                               : sum_of(left, operand(node, 1), form == Form::Add ? 1 : -1);
    }
    switch (w_.match->real_function(node)) {
      case RealFunction::Negation: return sum_of({}, operand(node, 0), -1);
      case RealFunction::Reciprocal: return raised(node, 0, -1);
      case RealFunction::SquareRoot: return raised(node, 0, 0.5);
      case RealFunction::Power:
        if (const std::optional<double> power = only_number(w_.facts[w_.input(node, 1)]))
          return raised(node, 0, *power);
        return std::nullopt;
      default: return std::nullopt;
    }
  }

  const Workspace& w_;
  int expanded_ = 0;
};

}  // namespace

std::optional<RealTerm> RealTerm::without(ValueId base) const {
  RealTerm rest = *this;
  const auto found = std::ranges::find(rest.factors, RealFactor{base, 1});
  if (found == rest.factors.end()) return std::nullopt;
  rest.factors.erase(found);
  return rest;
}

RealPolynomial multiplied_out(const Workspace& w, ValueId value) {
  RealPolynomial result = Expander(w).open(value);
  std::ranges::stable_sort(result, {}, [](const RealTerm& term) { return term.factors.size(); });
  return result;
}

ValueId before_view(const Workspace& w, ValueId value) {
  const NodeId node = w.producer(value);
  return node && is_view(w, node) ? w.input(node) : value;
}

bool ends_formula(const Workspace& w, NodeId node) {
  const Form form = w.match->form(node);
  const DType dtype = w.facts[w.output(node)].dtype;
  // In float64, the attributes and the constants of compound operators would round.
  return (form == Form::Add || form == Form::Sub || form == Form::Mul || form == Form::Div) && is_float(dtype) &&
         bit_width(dtype) <= 32 && !w.is_gated(node);
}

bool is_about(double found, double exact, DType dtype) {
  // Authors copy such constants to six digits.
  constexpr double kSixDigits = 4e-6;
  return std::abs(found - exact) <= std::abs(exact) * std::max(kSixDigits, std::ldexp(2.0, -significand_bits(dtype)));
}

}  // namespace sw
