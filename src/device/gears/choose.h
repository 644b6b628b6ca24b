// Gears for real traffic: the valid sizes on which the requests, each padded to its gear, take the least arithmetic.
#pragma once

#include <optional>
#include <vector>

#include "analysis/requests.h"
#include "check/validity.h"
#include "device/cost/cost.h"

namespace sw {

/// As many as ATC takes.
inline constexpr int kMostBuckets = 100;

struct ChosenGear {
  NamedSizes sizes;
  int64_t price = 0;     ///< Of one run.
  int64_t requests = 0;  ///< That it serves.
};

/// The mean price of a request with so many gears. Absent if they were not found to hold every request.
struct MeanPrice {
  size_t gears = 0;
  std::optional<double> price;
};

struct GearChoice {
  Expr Counts::* measure = &Counts::macs;  ///< What prices count: the first count that depends on the sizes.
  std::vector<ChosenGear> gears;           ///< Cheapest first.
  int64_t requests = 0;
  double mean_price = 0;
  double unpadded_price = 0;  ///< The mean if each request ran at the least valid size that holds it.
  std::optional<MeanPrice> with_fewer;
  std::optional<MeanPrice> with_more;  ///< Absent if there is no use for another gear.
  bool is_optimal = false;
};

/// `validity` is of the cost's facts. Throws a JobError that names a request for which there is no gear.
GearChoice choose_gears(const Requests& requests, const Cost& cost, const Validity& validity, size_t most);

}  // namespace sw
