#include "rewrite/generalize/freed_sizes.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace sw {
namespace {

struct Equation {
  ValueId input;
  Expr size;
  int64_t number;
};

std::vector<Equation> equations(const Model& model, const Facts& facts) {
  std::vector<Equation> found;
  for (const auto& [input, given] : facts.given) {
    const Annotation* declared = model[input].declared;
    if (!declared || !declared->shape || !given.ranked()) continue;
    if (declared->shape->size() != given.sizes().size())
      throw InputError(format("{} was exported with {} axes, and is given {}", quote(model[input].name),
                              declared->shape->size(), given.rank()));
    for (int axis = 0; axis < given.rank(); ++axis)
      if (const std::optional<int64_t> number = (*declared->shape)[axis].value)
        found.push_back({input, given.size(axis), *number});
  }
  return found;
}

Expr at_export(Expr size, const ExportedSizes& exported) {
  if (size.is_constant()) return size;
  return substitute(size, [&](SymbolId symbol) -> std::optional<Expr> {
    const auto found = exported.find(symbol);
    return found == exported.end() ? std::nullopt : std::optional<Expr>(found->second);
  });
}

}  // namespace

Shape shape_of(const AxisFactors& factors) {
  Shape shape;
  for (const Exprs& axis : factors) shape.push_back(product(axis));
  return shape;
}

ExportedSizes declared_sizes(const Model& model, const Facts& facts) {
  const std::vector<Equation> all = equations(model, facts);
  ExportedSizes exported;
  // Each symbol that is settled may settle another, in a sum such as `past + seq` or a product such as `32*rows`.
  for (std::optional<size_t> known; known != exported.size();) {
    known = exported.size();
    for (const auto& [input, size, number] : all) {
      const Expr rest = at_export(size, exported);
      if (rest.symbols().size() != 1) continue;
      const SymbolId symbol = rest.symbols()[0];
      const std::optional<Expr> slope = exact_quotient(rest - rest.offset(), facts.scope.expr(symbol));
      if (slope && slope->constant() > 0) exported.emplace(symbol, (number - rest.offset()) / slope->offset());
    }
  }
  for (const auto& [input, size, number] : all)
    if (at_export(size, exported) != number)
      throw InputError(
          format("{} was exported with a size of {}, which cannot be read as {}: give each axis that is to "
                 "vary a symbol of its own",
                 quote(model[input].name), number, size));
  return exported;
}

FreedSizes::FreedSizes(const Facts& facts, ExportedSizes exported) : exported_(std::move(exported)) {
  for (const auto& [input, given] : facts.given)
    if (given.ranked() && given.rank() > 1 && given.size(0).symbol()) leading_.insert(*given.size(0).symbol());
}

bool FreedSizes::varies(Expr size) const {
  return std::ranges::any_of(size.symbols(), [&](SymbolId symbol) { return exported_.contains(symbol); });
}

bool FreedSizes::varies(const Tensor& tensor) const {
  return tensor.ranked() && std::ranges::any_of(tensor.sizes().span(), [&](Expr size) { return varies(size); });
}

Expr FreedSizes::frozen(Expr size) const { return at_export(size, exported_); }

Exprs FreedSizes::seen(const Exprs& factors) const {
  Exprs kept;
  for (const Expr factor : factors.span())
    if (!is_unseen(factor)) kept.push_back(factor);
  return kept.empty() ? Exprs{1} : kept;
}

void KnownSizes::add(Expr size) {
  if (!freed_.varies(size) || !seen_.insert(size).second) return;
  // A size with an unseen factor is the number that it would be without.
  const auto is_hidden = [&](SymbolId symbol) {
    return freed_.is_unseen(scope_.expr(symbol)) && exact_quotient(size, scope_.expr(symbol));
  };
  if (const std::optional<int64_t> number = freed_.number(size);
      number && std::ranges::none_of(size.symbols(), is_hidden))
    by_number_[*number].push_back(size);
}

Exprs KnownSizes::that_were(int64_t number, std::optional<Expr> like) const {
  const auto all = by_number_.find(number);
  if (all == by_number_.end()) return {};
  Exprs found;
  for (const Expr size : all->second.span()) {
    if (like && !std::ranges::includes(like->symbols(), size.symbols())) continue;
    if (std::ranges::none_of(found.span(), [&](Expr other) { return scope_.provably_equal(other, size); }))
      found.push_back(size);
  }
  return found;
}

void KnownSizes::add_parts(Expr size, const AxisFactors& parts) {
  const std::optional<int64_t> number = freed_.number(size);
  if (!number) return;
  AxisFactors leaves;
  for (const Exprs& part : parts) {
    const AxisFactors inner = part.size() == 1 ? this->parts(part[0]) : AxisFactors();
    if (inner.empty()) leaves.push_back(part);
    leaves.insert(leaves.end(), inner.begin(), inner.end());
  }
  std::erase(joined_[*number], leaves);
  joined_[*number].push_back(std::move(leaves));
}

AxisFactors KnownSizes::parts(Expr size) const {
  const auto all = joined_.find(freed_.varies(size) ? freed_.number(size).value_or(-1) : -1);
  if (all == joined_.end()) return {};
  for (auto parts = all->second.rbegin(); parts != all->second.rend(); ++parts)
    if (scope_.provably_equal(sum(shape_of(*parts)), size)) return *parts;
  return {};
}

std::optional<Expr> KnownSizes::cache_before(Expr size) const {
  for (const auto& [number, all] : joined_)
    for (const AxisFactors& parts : all) {
      const Shape sizes = shape_of(parts);
      if (sizes.size() == 2 && sizes[0].symbol() && freed_.varies(sizes[0]) && sizes[0] != size &&
          scope_.provably_equal(sizes[1], size))
        return sizes[0];
    }
  return std::nullopt;
}

}  // namespace sw
