#include "ops/rules/formulas.h"

#include <algorithm>

#include "ops/rules/arithmetic.h"
#include "ops/rules/elements.h"
#include "symbolic/nodes.h"

namespace sw::rules {
namespace {

/// Each listed element adds a choice to a formula.
constexpr size_t kMaxListed = 4;

/// The step, if `e` is linear in the place with a constant one.
std::optional<int64_t> step_of(Context& cx, Expr e) {
  const Expr start = substitute(e, *cx.place().symbol(), 0);
  const std::optional<Expr> step = exact_quotient(e - start, cx.place());
  return step ? step->constant() : std::nullopt;
}

/// The places of a tensor, if the formula is of nothing else and they are a fixed number.
std::optional<SizeSet> fixed_places(const Tensor& x) {
  const int64_t count = x.static_count().value_or(0);
  return count > 0 && x.formula->symbols().size() == 1 ? SizeSet::of(Bounds::between(0, count - 1)) : std::nullopt;
}

std::optional<Expr> formula_or_listing(Context& cx, const Tensor& x) {
  if (x.formula) return x.formula;
  if (const ElementRange range = x.range; range.low && range.low == range.high) return range.low;
  std::vector<Expr> elements = x.values;
  for (const Real real : x.real_values().value_or(std::vector<Real>())) {
    const std::optional<Expr> whole = cx.scope().integer(real);
    if (!whole) return std::nullopt;
    elements.push_back(*whole);
  }
  if (elements.empty() || elements.size() > kMaxListed) return std::nullopt;
  Expr formula = elements.back();
  for (int64_t i = std::ssize(elements) - 2; i >= 0; --i) formula = select(le(cx.place(), i), elements[i], formula);
  return formula;
}

}  // namespace

bool lies_along(const Tensor& x, int axis) {
  for (int other = 0; other < x.rank(); ++other)
    if (other != axis && x.size(other) != 1) return false;
  return true;
}

Expr formula_at(Context& cx, const Tensor& x, Expr place) {
  return substitute(*x.formula, *cx.place().symbol(), place);
}

void gather_by_formula(Context& cx, const Tensor& x, const Tensor& indices, Tensor& result) {
  const auto from_front = [&](Expr index) { return cx.simplify(select(lt(index, 0), index + x.count(), index)); };
  for (const Expr index : indices.values) {
    const Expr element = cx.simplify(formula_at(cx, x, from_front(index)));
    if (is_float(x.dtype))
      result.reals.push_back(to_real(element, precision_of(x.dtype)));
    else
      result.values.push_back(element);
  }
  if (indices.formula) result.formula = formula_at(cx, x, from_front(*indices.formula));
}

std::optional<Expr> joined_formula(Context& cx, std::span<const Tensor* const> inputs) {
  if (inputs.size() > kMaxListed || std::ranges::none_of(inputs, [](const Tensor* x) { return !!x->formula; }))
    return std::nullopt;
  std::optional<Expr> joined;
  Expr start = 0;
  for (const Tensor* input : inputs) {
    if (input->count() == 0) continue;
    const std::optional<Expr> own = formula_or_listing(cx, *input);
    if (!own) return std::nullopt;
    const Expr shifted = substitute(*own, *cx.place().symbol(), cx.place() - start);
    joined = joined ? select(lt(cx.place(), start), *joined, shifted) : shifted;
    start += input->count();
  }
  return joined;
}

std::optional<Expr> binary_formula(Context& cx, Binary op, const Tensor& a, const Tensor& b, const Tensor& result) try {
  const auto formula_of = [&](const Tensor& x) -> std::optional<Expr> {
    if (x.formula) return x.count() == result.count() ? x.formula : std::nullopt;
    const ElementRange range = cx.range(x);
    return range.low == range.high ? range.low : std::nullopt;
  };
  const std::optional<Expr> x = formula_of(a);
  const std::optional<Expr> y = formula_of(b);
  // Arithmetic gets a range only where it cannot wrap.
  const bool is_exact = op > Binary::FloorMod || (result.range.low && result.range.high);
  if (!x || !y || !is_exact || (is_division(op) && (b.formula || !cx.provably(ge(*y, 1))))) return std::nullopt;
  return exactly(cx, op, *x, *y);
} catch (const Overflow&) {
  return std::nullopt;
}

ElementRange tightest_range(Context& cx, const Tensor& x) {
  const ElementRange range = cx.range(x);
  if (range.attained || !x.formula || !x.ranked()) return range;
  if (const std::optional<int64_t> step = step_of(cx, *x.formula)) {
    const Expr first = cx.simplify(formula_at(cx, x, 0));
    const Expr last = cx.simplify(formula_at(cx, x, x.count() - 1));
    return *step >= 0 ? ElementRange{first, last, true} : ElementRange{last, first, true};
  }
  const std::optional<SizeSet> places = x.formula->mentions(*cx.place().symbol()) ? fixed_places(x) : std::nullopt;
  const std::optional<Bounds> image = places ? places->image(*x.formula) : std::nullopt;
  return image && image->low() && image->high() ? ElementRange{image->low(), image->high(), true} : range;
}

std::optional<Expr> count_nonzero_by_formula(Context& cx, const Tensor& x) {
  const Expr count = x.count();
  const Cond is_set = cx.scope().simplify(ne(*x.formula, 0));
  if (!is_set.mentions(*cx.place().symbol())) return select(is_set, count, 0);

  const CondNode& node = is_set.node();
  if (const std::optional<int64_t> step = node.is_comparison() ? step_of(cx, node.expr) : std::nullopt) {
    // How many places have `start + step*place >= least`.
    const auto reaching = [&](int64_t least) {
      const Expr start = substitute(node.expr, *cx.place().symbol(), 0) - least;
      return clamp(*step > 0 ? count + floor_div(start, *step) : floor_div(start, -*step) + 1, 0, count);
    };
    if (node.kind == CondKind::NonNegative) return reaching(0);
    const Expr zeros = reaching(0) - reaching(1);
    return node.kind == CondKind::Zero ? zeros : count - zeros;
  }
  const std::optional<SizeSet> places = fixed_places(x);
  const std::optional<SizeSet> set = places ? places->where(is_set) : std::nullopt;
  if (!set) return std::nullopt;
  int64_t members = 0;
  for (const Progression& part : set->parts()) members += (*part.last - part.first) / part.step + 1;
  return members;
}

}  // namespace sw::rules
