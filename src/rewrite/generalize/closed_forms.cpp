#include "rewrite/generalize/closed_forms.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace sw {
namespace {

std::optional<std::vector<double>> elements_of(const Constant& constant) {
  if (is_float(constant.dtype)) return constant.reals();
  constexpr int64_t kLargestExact = int64_t{1} << 53U;
  const std::optional<Ints> integers = constant.integers();
  if (!integers) return std::nullopt;
  std::vector<double> elements;
  for (const int64_t integer : integers->span()) {
    if (integer > kLargestExact || integer < -kLargestExact) return std::nullopt;
    elements.push_back(static_cast<double>(integer));
  }
  return elements;
}

bool is_merged(const Exprs& axis) { return axis.size() > 1; }

ClosedForm followed_by(ClosedForm form, std::function<ValueId(Emitter&, ValueId)> step) {
  form.build = [first = std::move(form.build), step = std::move(step)](Emitter& emit) {
    return step(emit, first(emit));
  };
  return form;
}

}  // namespace

std::optional<ClosedForm> ClosedForms::find(const Constant& constant, const AxisFactors& factors) const {
  std::optional<std::vector<double>> elements = elements_of(constant);
  if (!elements || elements->empty()) return std::nullopt;
  return of_factors({constant.dtype, constant.shape, shape_of(factors), std::move(*elements)}, factors, Axes::Plain);
}

std::optional<ClosedForm> ClosedForms::of_factors(const FrozenTable& table, const AxisFactors& factors,
                                                  Axes axes) const {
  for (const int axis : table.growing_axes()) {
    const AxisFactors parts = is_merged(factors[axis]) ? AxisFactors() : known_.parts(table.sizes[axis]);
    if (parts.empty()) continue;
    const Axes whole = std::ranges::any_of(parts, is_merged) ? Axes::Merged : std::max(axes, Axes::Joined);
    const std::optional<ClosedForm> form = of_whole(table, factors, whole);
    return form ? form : of_parts(table, factors, axis, parts);
  }
  return of_whole(table, factors, axes);
}

std::optional<ClosedForm> ClosedForms::of_parts(const FrozenTable& table, const AxisFactors& factors, int axis,
                                                const AxisFactors& parts) const {
  std::vector<ClosedForm> forms;
  ClosedForm joined;
  int64_t start = 0;
  for (const Exprs& part : parts) {
    Ints rows(freed_.number(product(part)).value_or(0));
    if (rows.empty()) return std::nullopt;
    std::iota(rows.begin(), rows.end(), start);
    start += std::ssize(rows);
    FrozenTable piece = table.rows(axis, rows);
    piece.sizes[axis] = product(part);
    AxisFactors of_piece = factors;
    of_piece[axis] = part;
    const std::optional<ClosedForm> form = of_factors(piece, of_piece, Axes::Merged);
    if (!form) return std::nullopt;
    forms.push_back(*form);
    joined.holds = joined.holds && form->holds;
  }
  joined.text = format("{}, in {} parts", forms.back().text, forms.size());
  joined.build = [forms, axis](Emitter& emit) {
    std::vector<ValueId> pieces;
    for (const ClosedForm& form : forms) pieces.push_back(form.build(emit));
    return emit.build().concat(pieces, axis);
  };
  return joined;
}

std::optional<ClosedForm> ClosedForms::of_whole(const FrozenTable& table, const AxisFactors& factors, Axes axes) const {
  const std::vector<int> growing = table.growing_axes();
  if (std::ranges::none_of(growing, [&](int axis) { return is_merged(factors[axis]); }))
    return of_table(table, axes == Axes::Plain, axes != Axes::Merged);
  if (std::optional<ClosedForm> flat = of_table(table, false, false); flat && flat->holds.is_true()) return flat;

  FrozenTable unfolded{.dtype = table.dtype, .elements = table.elements};
  for (int axis = 0; axis < table.rank(); ++axis) {
    for (const Expr factor : table.sizes[axis].is_constant() ? Exprs{table.sizes[axis]} : factors[axis]) {
      const std::optional<int64_t> number = freed_.number(factor);
      if (!number) return std::nullopt;
      unfolded.sizes.push_back(factor);
      unfolded.shape.push_back(*number);
    }
  }
  const std::optional<ClosedForm> form = of_table(unfolded, true, false);
  if (!form) return std::nullopt;
  return followed_by(*form, [sizes = table.sizes](Emitter& emit, ValueId x) { return emit.reshape(x, sizes); });
}

std::optional<ClosedForm> ClosedForms::of_table(const FrozenTable& table, bool may_border, bool may_slice) const {
  FrozenTable core = table;
  for (int axis = 0; axis < core.rank(); ++axis) {
    int64_t row = 1;
    while (row < core.shape[axis] && core.are_equal(axis, 0, row)) ++row;
    if (row == core.shape[axis] && core.sizes[axis] != 1) core = core.rows(axis, {0});
  }
  std::optional<ClosedForm> form;
  if (core.growing_axes().empty())
    form = ClosedForm{"repeated rows", [core](Emitter& emit) { return core.literal(emit); }};
  if (!form) form = as_linear(core, freed_, known_);
  if (!form) form = as_diagonals(core, scope_);
  if (!form) form = as_waves(core, freed_, known_);
  if (!form && may_border) form = as_bordered(core);
  if (!form && may_slice) form = as_learned(core);
  // Rows that follow a cache start at its length. That shows in a formula, unless the cache was all but empty.
  for (const int axis : form ? core.growing_axes() : std::vector<int>())
    if (const std::optional<Expr> cache = known_.cache_before(core.sizes[axis]);
        cache && core.growing_axes().size() == 1)
      if (!form->holds.is_true() || freed_.number(*cache) < kLeastTelling)
        form->holds = form->holds && eq(*cache, freed_.frozen(*cache));
  if (!form || core.sizes == table.sizes) return form;
  return followed_by(*form, [sizes = table.sizes](Emitter& emit, ValueId x) { return emit.expand(x, sizes); });
}

}  // namespace sw
