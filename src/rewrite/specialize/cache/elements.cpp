#include "rewrite/specialize/cache/elements.h"

#include <algorithm>
#include <vector>

#include "ops/meaning.h"

namespace sw::cache {
namespace {

constexpr int64_t kMaxFittedElements = 1 << 16;
/// Masks take a few dozen operations. A longer expression describes data.
constexpr uint32_t kMaxElementWeight = 200;

Expr both_set(Expr a, Expr b) { return indicator(ne(a, 0) && ne(b, 0)); }

}  // namespace

/// `first + step0*i0 + step1*i1 + ...` if that gives every value.
std::optional<Expr> Elements::fitted(const Tensor& tensor, std::span<const Expr> values) {
  const std::optional<Ints> shape = tensor.static_shape();
  if (!shape || values.empty()) return std::nullopt;
  Expr element = values[0];
  size_t stride = 1;
  for (int axis = tensor.rank() - 1; axis >= 0; stride *= (*shape)[axis--]) {
    const auto size = static_cast<size_t>((*shape)[axis]);
    if (size == 1) continue;
    const Expr step = values[stride] - values[0];
    for (size_t i = stride; i < values.size(); ++i)
      if (i / stride % size > 0 && values[i] - values[i - stride] != step) return std::nullopt;
    element += step * runs_.index(axis);
  }
  return element;
}

std::optional<Expr> Elements::from_facts(ValueId value) {
  const Tensor& tensor = facts_[value];
  const auto is_of_sizes = [&](Expr e) {
    return std::ranges::all_of(e.symbols(),
                               [&](SymbolId id) { return facts_.scope.symbol(id).kind == SymbolKind::Input; });
  };
  if (tensor.values.empty() || !std::ranges::all_of(tensor.values, is_of_sizes)) return std::nullopt;
  if (const std::optional<Expr> element = fitted(tensor, tensor.values)) return element;
  const bool stays = std::ranges::all_of(tensor.values, [&](Expr e) { return runs_.stays(e); });
  return stays ? std::optional(runs_.opaque()) : std::nullopt;
}

std::optional<Expr> Elements::of(ValueId value) {
  if (!value) return std::nullopt;
  if (const auto found = known_.find(value); found != known_.end()) return found->second;
  if (!agrees_(value)) return std::nullopt;
  const Tensor& tensor = facts_[value];
  if (!is_integer_or_bool(tensor.dtype)) return 1;
  if (const std::optional<Expr> element = from_facts(value)) return element;
  if (tensor.constant && tensor.constant->count() <= kMaxFittedElements)
    if (const std::optional<Ints> numbers = tensor.constant->integers())
      if (const std::optional<Expr> element = fitted(tensor, std::vector<Expr>(numbers->begin(), numbers->end())))
        return element;
  return runs_.opaque(tensor.dtype == DType::Bool ? Bounds::between(0, 1) : Bounds());
}

std::optional<Expr> Elements::coordinate(ValueId tuples, int k) {
  const std::optional<Expr> element = of(tuples);
  if (!element) return std::nullopt;
  return substitute(*element, *runs_.index(facts_[tuples].rank() - 1).symbol(), k);
}

/// An operand's element, over the indices of the result. Each use gets opaque symbols of its own, since two uses may
/// line up different elements.
std::optional<Expr> Elements::carried(NodeId node, int input) {
  const ValueId operand = runs_.input(node, input);
  std::optional<Expr> element = of(operand);
  if (!element || !facts_[operand].ranked()) return std::nullopt;
  const Tensor& from = facts_[operand];
  const Tensor& to = facts_[runs_.model[node].outputs[0]];
  const auto place_of = [&](int axis) -> std::optional<int> {
    const AxisUse use = runs_.use(node, input, axis);
    return use.is_kept() && to.size(*use.to) == from.size(axis) ? use.to : std::nullopt;
  };
  if (const std::optional<int> padded = runs_.padded_axis(from); padded && !place_of(*padded)) return std::nullopt;

  HashMap<SymbolId, Expr> renamed;
  for (const SymbolId symbol : element->symbols()) {
    if (const Bounds* bounds = runs_.opaque_bounds(symbol)) {
      renamed.emplace(symbol, runs_.opaque(Bounds(*bounds)));
    } else if (const std::optional<int> axis = runs_.axis_indexed_by(symbol)) {
      const std::optional<int> place = place_of(*axis);
      renamed.emplace(symbol, place ? runs_.index(*place) : runs_.opaque(Bounds::at_least(0)));
    }
  }
  return substitute(*element, [&](SymbolId symbol) {
    return renamed.contains(symbol) ? std::optional(renamed.at(symbol)) : std::nullopt;
  });
}

std::optional<Expr> Elements::of_copy(NodeId node) {
  const DType from = facts_[runs_.input(node, 0)].dtype;
  const DType to = facts_[runs_.model[node].outputs[0]].dtype;
  const std::optional<Expr> element = carried(node, 0);
  if (!element || from == to || from == DType::Bool) return element;
  if (!is_integer(from)) return is_float(to) ? element : std::nullopt;
  if (to == DType::Bool) return indicator(ne(*element, 0));
  return to == DType::Int32 || to == DType::Int64 ? element : std::nullopt;
}

/// Of a Concat whose operands are each one slice thick.
std::optional<Expr> Elements::of_tuples(NodeId node) {
  const std::optional<Concatenation> joined = runs_.match->concatenation(node);
  if (!joined || joined->count > kMaxRank) return std::nullopt;
  const auto axis = static_cast<int>(joined->axis);
  std::optional<Expr> element;
  for (int k = static_cast<int>(joined->count) - 1; k >= 0; --k) {
    const std::optional<Expr> part = carried(node, k);
    if (!part || facts_[runs_.input(node, k)].size(axis) != 1) return std::nullopt;
    element = element ? select(eq(runs_.index(axis), k), *part, *element) : *part;
  }
  return element;
}

std::optional<Expr> Elements::single_value(ValueId value) const {
  return value && facts_[value].values.size() == 1 ? std::optional(facts_[value].values[0]) : std::nullopt;
}

std::optional<Expr> Elements::of_triangle(NodeId node, bool is_upper) {
  const ValueId matrices = runs_.input(node, 0);
  const std::optional<Expr> element = of(matrices);
  const std::optional<Expr> diagonal = runs_.input(node, 1) ? single_value(runs_.input(node, 1)) : Expr(0);
  if (!element || !diagonal) return std::nullopt;
  const int rank = facts_[matrices].rank();
  const Expr above = runs_.index(rank - 1) - runs_.index(rank - 2);
  const Expr is_kept = indicator(is_upper ? ge(above, *diagonal) : le(above, *diagonal));
  return is_integer(facts_[matrices].dtype) ? *element * is_kept : both_set(*element, is_kept);
}

std::optional<Expr> Elements::of_pair(NodeId node) {
  const std::optional<Expr> a = carried(node, 0);
  const std::optional<Expr> b = a ? carried(node, 1) : std::nullopt;
  if (!a || !b) return std::nullopt;
  const Form form = runs_.match->form(node);
  if (!is_integer_or_bool(facts_[runs_.input(node, 0)].dtype))
    return form == Form::Mul ? std::optional(both_set(*a, *b)) : std::nullopt;
  if (form == Form::Add) return *a + *b;
  if (form == Form::Sub) return *a - *b;
  if (form == Form::Mul) return *a * *b;
  switch (runs_.match->meaning(node)) {
    case Meaning::And: return both_set(*a, *b);
    case Meaning::Or: return indicator(ne(*a, 0) || ne(*b, 0));
    case Meaning::Equal: return indicator(eq(*a, *b));
    case Meaning::Less: return indicator(lt(*a, *b));
    case Meaning::LessOrEqual: return indicator(le(*a, *b));
    case Meaning::Greater: return indicator(gt(*a, *b));
    case Meaning::GreaterOrEqual: return indicator(ge(*a, *b));
    default: return std::nullopt;
  }
}

std::optional<Expr> Elements::from_operands(NodeId node) {
  const Form form = runs_.match->form(node);
  const Meaning meaning = runs_.match->meaning(node);
  const bool is_whole_number = is_integer_or_bool(facts_[runs_.model[node].outputs[0]].dtype);
  std::optional<Expr> element;
  if (runs_.is(node, Trait::View | Trait::Permutes) || form == Form::Expand || form == Form::Cast) {
    element = of_copy(node);
  } else if (form == Form::Concat && is_whole_number) {
    element = of_tuples(node);
  } else if (meaning == Meaning::UpperTriangle || meaning == Meaning::LowerTriangle) {
    element = of_triangle(node, meaning == Meaning::UpperTriangle);
  } else if (meaning == Meaning::Range && is_whole_number) {
    const std::optional<Expr> start = single_value(runs_.input(node, 0));
    const std::optional<Expr> step = single_value(runs_.input(node, 2));
    if (start && step) element = *start + *step * runs_.index(0);
  } else if (meaning == Meaning::Not) {
    if (const std::optional<Expr> operand = carried(node, 0)) element = indicator(eq(*operand, 0));
  } else if (runs_.is(node, Trait::Elementwise) && runs_.model[node].inputs.size() == 2) {
    element = of_pair(node);
  }
  return element && element->weight() <= kMaxElementWeight ? element : std::nullopt;
}

}  // namespace sw::cache
