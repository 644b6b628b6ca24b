#include "device/cost/sizes_at.h"

#include <algorithm>
#include <functional>
#include <limits>

namespace sw {
namespace {

constexpr int64_t kModerateSize = 256;
constexpr int64_t kExampleSteps = 20'000;

Point wanted_sizes(const Analysis& analysis, const Space& valid, int64_t moderate) {
  const Facts& facts = analysis.facts;
  Point hint = valid.lowest();
  for (const InputSymbol& input : facts.inputs) {
    if (!hint.has(input.symbol)) continue;
    const SizeSet& values = valid.values(input.symbol);
    const std::optional<int64_t> stated = facts.scope.symbol(input.symbol).declared.high();
    const int64_t usual = input.axis == 0 && !input.is_value ? 1 : moderate;
    const int64_t wanted = input.has_range && stated ? *stated : usual;
    hint[input.symbol] = values.floor(wanted).value_or(hint[input.symbol]);
  }
  const auto is_usual = [](const NamedSizes& corner) { return corner.label.starts_with("--optShapes"); };
  if (const auto usual = std::ranges::find_if(analysis.corners, is_usual); usual != analysis.corners.end())
    for (const auto& [name, size] : usual->sizes)
      if (const std::optional<SymbolId> symbol = facts.scope.find(name); symbol && hint.has(*symbol))
        hint[*symbol] = size;
  return hint;
}

}  // namespace

std::optional<int64_t> SizesAt::operator()(Expr e) const {
  return evaluate(e, [&](SymbolId symbol) { return value_of(symbol); });
}

std::optional<int64_t> SizesAt::value_of(SymbolId symbol) const {
  if (point_.has(symbol)) return point_[symbol];
  if (const auto known = derived_.find(symbol); known != derived_.end()) return known->second;
  const Symbol& declared = facts_.scope.symbol(symbol);
  std::optional<int64_t> value;
  if (declared.definition) {
    value = (*this)(*declared.definition);
  } else {
    const Bounds bounds = facts_.scope.bounds(facts_.scope.expr(symbol));
    value = declared.at_most ? (*this)(*declared.at_most) : bounds.high();
    if (value && bounds.high()) value = std::min(*value, *bounds.high());
    // A bound that only an integer type gives says nothing of a usual run.
    if (!value || *value >= std::numeric_limits<int32_t>::max()) value = std::max<int64_t>(bounds.low().value_or(1), 1);
  }
  return derived_[symbol] = value;
}

Point example_sizes(const Analysis& analysis, const Space& valid) {
  // Under `past + seq <= 64`, two sizes of 32 say more than 1 and 63.
  for (int64_t moderate = kModerateSize;; moderate /= 2) {
    const Point hint = wanted_sizes(analysis, valid, moderate);
    Budget steps{kExampleSteps};
    const Point found = valid.search(hint, steps).found.value_or(hint);
    if (std::ranges::equal(found, hint, std::greater_equal()) || moderate == 1) return found;
    if (std::ranges::equal(hint, wanted_sizes(analysis, valid, 1))) return found;
  }
}

}  // namespace sw
