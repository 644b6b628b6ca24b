#include "device/gears/prices.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "device/cost/sizes_at.h"
#include "support/error.h"

namespace sw {

bool PricedGear::holds(std::span<const int64_t> request) const {
  return std::ranges::equal(sizes, request, std::greater_equal());
}

Prices::Prices(const Validity& validity, std::vector<SymbolId> symbols, Expr price)
    : validity_(validity),
      symbols_(std::move(symbols)),
      price_(price),
      least_(validity.least_valid().found.value_or(validity.valid().lowest())),
      has_relations_(std::ranges::any_of(symbols_, [&](SymbolId each) { return validity.valid().is_related(each); })) {}

bool Prices::meets_relations(const Point& point) const {
  const auto holds = [&](Cond premise) { return holds_at(premise, point); };
  return !validity_.broken_at(point) && std::ranges::all_of(validity_.facts().premises, holds);
}

std::optional<Point> Prices::point_holding(std::span<const int64_t> request) const {
  Point point = least_;
  for (size_t i = 0; i < symbols_.size(); ++i) {
    const std::optional<int64_t> size = validity_.valid().values(symbols_[i]).ceiling(request[i]);
    if (!size) return std::nullopt;
    point[symbols_[i]] = *size;
  }
  if (!has_relations_ || meets_relations(point)) return point;

  Space larger = validity_.valid();
  for (const SymbolId symbol : symbols_) larger.narrow(ge(validity_.facts().scope.expr(symbol), point[symbol]));
  Budget steps = validity_.budget();
  return larger.search(point, steps).found;
}

std::optional<PricedGear> Prices::holding(std::span<const int64_t> request) const {
  std::optional<Point> point = point_holding(request);
  if (!point) return std::nullopt;
  PricedGear gear;
  for (const SymbolId symbol : symbols_) gear.sizes.push_back((*point)[symbol]);
  const std::optional<int64_t> price = SizesAt(validity_.facts(), std::move(*point))(price_);
  if (!price) throw JobError(format("the cost of a run at the size {} does not fit in 64 bits", join(gear.sizes, "x")));
  gear.price = *price;
  return gear;
}

}  // namespace sw
