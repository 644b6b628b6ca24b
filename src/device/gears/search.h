// The gears on which requests cost the least in all, when each runs on the cheapest gear that holds it.
#pragma once

#include <vector>

#include "analysis/requests.h"
#include "device/gears/prices.h"

namespace sw {

/// One choice for each of the numbers of gears, with at most so many. Each request must have a valid size that holds
/// it.
using GearChoices = std::vector<std::vector<PricedGear>>;

/// For one symbol: the best choices.
GearChoices gears_on_line(const Requests& requests, const Prices& prices, std::span<const size_t> numbers);

/// For several: good ones. Where relations among the symbols leave no one gear that holds all, a choice may leave some
/// requests without a gear.
GearChoices gears_on_grid(const Requests& requests, const Prices& prices, std::span<const size_t> numbers);

}  // namespace sw
