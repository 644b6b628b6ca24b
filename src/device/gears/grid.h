// Requests gathered into the cells of a grid, and a local search for the cells whose upper corners make the best gears.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/requests.h"
#include "device/gears/prices.h"

namespace sw {

/// For each symbol, an index into the sizes that requests have.
using Ranks = SmallVector<uint32_t>;

struct RankedRequests {
  explicit RankedRequests(const Requests& requests);

  Ranks of(size_t request) const;
  GearSizes sizes_at(const Ranks& place) const;

  const Requests& requests;
  std::vector<std::vector<int64_t>> sizes;   ///< Of each symbol, distinct and in order.
  std::vector<std::vector<uint32_t>> ranks;  ///< By symbol, then by request.
};

class Grid {
 public:
  /// The ranks at which cells end, for each symbol. The greatest is added.
  using Levels = std::vector<std::vector<uint32_t>>;

  Grid(const RankedRequests& ranked, const Prices& prices, Levels levels);

  /// The requests whose cells have no valid gear.
  std::vector<size_t> stranded() const;

  /// Adds gears up to `most`, and then replaces one at a time while that helps. The gears given must be corners of
  /// cells. It then makes up to `restarts` more attempts, each without some of the best gears so far.
  std::vector<Ranks> improved(const std::vector<Ranks>& gears, size_t most, int restarts);

 private:
  using Cells = std::vector<size_t>;

  size_t cell_of(const Ranks& place) const;
  Ranks corner(size_t cell) const;
  /// For each cell with requests, the index of the cheapest gear that holds it, or else the number of gears.
  std::vector<size_t> servers(const Cells& gears) const;
  double price_under(const Cells& gears, size_t server) const;
  double cost(const Cells& gears) const;
  void accumulate(std::vector<double>& amounts) const;
  bool add_best(Cells& gears);
  void descend(Cells& gears, size_t most);

  const RankedRequests& ranked_;
  Levels levels_;
  std::vector<std::vector<uint32_t>> level_of_;  ///< By symbol, then by rank.
  std::vector<double> counts_;
  std::vector<double> prices_;  ///< Infinite where there is no valid gear.
  Cells occupied_;
  std::vector<uint32_t> corners_;  ///< Of those, one after the other.
  double penalty_ = 0;             ///< The price of a request with no gear: more than all others together can cost.
  int64_t steps_left_ = 0;
};

}  // namespace sw
