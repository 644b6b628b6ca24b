#include "rewrite/generalize/regrouping.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace sw {
namespace {

/// Only a tensor with very many axes of size 1 has more.
constexpr size_t kMaxPlacements = 64;

/// A placement in the making.
struct Partial {
  AxisFactors axes;
  Exprs filled;  ///< For each axis, the exported size of the factors that it has so far.
  size_t last = 0;
};

class Placer {
 public:
  Placer(const FreedSizes& freed, const Shape& exported, const Exprs& target)
      : freed_(freed), exported_(exported), target_(target) {}

  /// Each way to add `factor`, which follows `before` elements' worth of others, to `partial`.
  void place(const Partial& partial, Expr before, Expr factor, std::vector<Partial>& results) const {
    const Expr size = freed_.frozen(factor);
    const auto names_factor = [&](Expr entry) {
      return std::ranges::any_of(factor.symbols(),
                                 [&](SymbolId s) { return freed_.exported().contains(s) && entry.mentions(s); });
    };
    const bool is_named = std::ranges::any_of(target_, names_factor);
    for (size_t axis = partial.last; axis < exported_.size() && results.size() < kMaxPlacements; ++axis) {
      if (is_named && !names_factor(target_[axis])) continue;
      const std::optional<Expr> outer =
          exact_quotient(before, product(exported_.span().first(axis)) * partial.filled[axis]);
      if (!outer || !exact_quotient(exported_[axis], partial.filled[axis] * *outer * size)) continue;
      Partial& next = results.emplace_back(partial);
      if (*outer != 1) next.axes[axis].push_back(*outer);
      next.axes[axis].push_back(factor);
      next.filled[axis] *= *outer * size;
      next.last = axis;
    }
  }

  AxisFactors finish(Partial partial) const {
    for (size_t axis = 0; axis < exported_.size(); ++axis) {
      const Expr rest = *exact_quotient(exported_[axis], partial.filled[axis]);
      if (rest != 1 || partial.axes[axis].empty()) partial.axes[axis].push_back(rest);
    }
    return std::move(partial.axes);
  }

  static int64_t merged_axes(const AxisFactors& factors) {
    return std::ranges::count_if(factors, [](const Exprs& axis) { return axis.size() > 1; });
  }

  /// Whether the model gives this shape as it is.
  bool needs_no_repair(const AxisFactors& factors) const {
    for (size_t axis = 0; axis < factors.size(); ++axis)
      if (target_[axis] != -1 && target_[axis] != product(factors[axis])) return false;
    return true;
  }

 private:
  const FreedSizes& freed_;
  const Shape& exported_;
  const Exprs& target_;
};

}  // namespace

std::vector<AxisFactors> placements(const FreedSizes& freed, const AxisFactors& from, const Shape& exported,
                                    const Exprs& target) {
  if (product(exported) == 0 || product(exported) != freed.frozen(product(shape_of(from)))) return {};
  const Placer placer(freed, exported, target);
  std::vector<Partial> partials{{AxisFactors(exported.size()), Exprs(exported.size(), 1)}};
  Expr before = 1;
  for (const Exprs& axis : from) {
    for (const Expr factor : axis) {
      if (freed.varies(factor))
        for (const Partial& partial : std::exchange(partials, {})) placer.place(partial, before, factor, partials);
      before *= freed.frozen(factor);
    }
  }

  std::vector<AxisFactors> found;
  found.reserve(partials.size());
  for (Partial& partial : partials) found.push_back(placer.finish(std::move(partial)));
  if (found.empty()) return found;
  const int64_t fewest = Placer::merged_axes(std::ranges::min(found, {}, Placer::merged_axes));
  std::erase_if(found, [&](const AxisFactors& factors) { return Placer::merged_axes(factors) > fewest; });
  // A factor that joins another axis is more often its outer part, which the later axis offers.
  if (fewest > 0) std::ranges::reverse(found);
  // A -1 that was 1 may have been meant for any size that was 1. It settles the matter only in the outermost place.
  if (fewest == 0 && placer.needs_no_repair(found.front())) found.resize(1);
  if (fewest > 0) std::ranges::stable_partition(found, [&](const AxisFactors& f) { return placer.needs_no_repair(f); });
  return found;
}

void add_moves(const FreedSizes& freed, std::vector<AxisFactors>& found) {
  if (found.empty()) return;
  Exprs unseen;
  AxisFactors others;
  for (const Exprs& axis : found.front()) {
    std::ranges::copy_if(axis, std::back_inserter(unseen), [&](Expr factor) { return freed.is_unseen(factor); });
    others.push_back(freed.seen(axis));
  }
  if (unseen.size() != 1) return;
  std::vector<AxisFactors> moved;
  for (size_t axis = 0; axis < others.size(); ++axis)
    if (others[axis] == Exprs{1}) moved.emplace_back(others)[axis] = unseen;
  if (moved.empty()) {
    others[0].insert(others[0].begin(), unseen[0]);
    if (std::ranges::count(found, others) == 0) found.push_back(std::move(others));
  } else {
    found = std::move(moved);
  }
}

std::optional<AxisFactors> exchanged(const FreedSizes& freed, const AxisFactors& from, const Shape& exported) {
  if (from.size() != exported.size()) return std::nullopt;
  const auto was = [&](size_t axis) { return freed.frozen(product(from[axis])); };
  std::vector<size_t> changed;
  for (size_t axis = 0; axis < from.size(); ++axis)
    if (was(axis) != exported[axis]) changed.push_back(axis);
  if (changed.size() != 2 || changed[1] != changed[0] + 1 || was(changed[0]) != exported[changed[1]])
    return std::nullopt;
  AxisFactors result = from;
  for (const size_t axis : changed)
    if (from[axis].size() > 1 || !freed.varies(from[axis][0])) return std::nullopt;
  std::swap(result[changed[0]], result[changed[1]]);
  return result;
}

AxisFactors with_cuts(const FreedSizes& freed, const AxisFactors& from, const Shape& exported,
                      FunctionRef<Exprs(const Cut&)> divide) {
  AxisFactors result;
  Expr before = 1;
  for (const Exprs& axis : from) {
    Exprs& pieces = result.emplace_back();
    for (const Expr factor : axis) {
      const int64_t number = freed.varies(factor) ? freed.number(factor).value_or(0) : 0;
      std::optional<Cut> cut;
      for (size_t end = 1; end < exported.size() && !cut; ++end) {
        const int64_t outer =
            exact_quotient(product(exported.span().first(end)), before).value_or(0).constant().value_or(0);
        if (outer > 1 && outer < number && number % outer == 0) cut = Cut{factor, outer, number / outer};
      }
      pieces.append(cut ? divide(*cut) : Exprs{factor});
      before *= freed.frozen(factor);
    }
  }
  return result;
}

}  // namespace sw
