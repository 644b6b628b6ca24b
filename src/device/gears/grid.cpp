#include "device/gears/grid.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <random>
#include <utility>

namespace sw {
namespace {

/// Cells that one search may visit after its first choice of gears.
constexpr int64_t kSearchSteps = 30'000'000;
/// Less of a gain than this may be rounding.
constexpr double kLeastGain = 1e-12;

}  // namespace

RankedRequests::RankedRequests(const Requests& requests)
    : requests(requests), sizes(requests.symbols.size()), ranks(requests.symbols.size()) {
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    std::vector<int64_t>& own = sizes[axis];
    for (size_t i = 0; i < requests.distinct(); ++i) own.push_back(requests[i][axis]);
    std::ranges::sort(own);
    own.erase(std::unique(own.begin(), own.end()), own.end());
    for (size_t i = 0; i < requests.distinct(); ++i)
      ranks[axis].push_back(static_cast<uint32_t>(std::ranges::lower_bound(own, requests[i][axis]) - own.begin()));
  }
}

Ranks RankedRequests::of(size_t request) const {
  Ranks place;
  for (const std::vector<uint32_t>& axis : ranks) place.push_back(axis[request]);
  return place;
}

GearSizes RankedRequests::sizes_at(const Ranks& place) const {
  GearSizes found;
  for (size_t axis = 0; axis < sizes.size(); ++axis) found.push_back(sizes[axis][place[axis]]);
  return found;
}

Grid::Grid(const RankedRequests& ranked, const Prices& prices, Levels levels)
    : ranked_(ranked), levels_(std::move(levels)), level_of_(levels_.size()) {
  size_t cells = 1;
  for (size_t axis = 0; axis < levels_.size(); ++axis) {
    std::vector<uint32_t>& own = levels_[axis];
    own.push_back(static_cast<uint32_t>(ranked.sizes[axis].size() - 1));
    std::ranges::sort(own);
    own.erase(std::unique(own.begin(), own.end()), own.end());
    for (uint32_t level = 0; level < own.size(); ++level) level_of_[axis].resize(own[level] + 1, level);
    cells *= own.size();
  }
  counts_.resize(cells);
  for (size_t i = 0; i < ranked.requests.distinct(); ++i)
    counts_[cell_of(ranked.of(i))] += static_cast<double>(ranked.requests.counts[i]);

  double dearest = 1;
  for (size_t cell = 0; cell < cells; ++cell) {
    const std::optional<PricedGear> gear = prices.holding(ranked.sizes_at(corner(cell)));
    prices_.push_back(gear ? static_cast<double>(gear->price) : std::numeric_limits<double>::infinity());
    if (gear) dearest = std::max(dearest, prices_.back());
    if (counts_[cell] == 0) continue;
    occupied_.push_back(cell);
    for (const uint32_t rank : corner(cell)) corners_.push_back(rank);
  }
  penalty_ = 2 * dearest * std::accumulate(counts_.begin(), counts_.end(), 0.0);
}

/// The last symbol varies fastest.
size_t Grid::cell_of(const Ranks& place) const {
  size_t cell = 0;
  for (size_t axis = 0; axis < levels_.size(); ++axis)
    cell = cell * levels_[axis].size() + level_of_[axis][place[axis]];
  return cell;
}

Ranks Grid::corner(size_t cell) const {
  Ranks place(levels_.size(), 0);
  for (size_t axis = levels_.size(); axis-- > 0; cell /= levels_[axis].size())
    place[axis] = levels_[axis][cell % levels_[axis].size()];
  return place;
}

std::vector<size_t> Grid::stranded() const {
  std::vector<size_t> found;
  for (size_t i = 0; i < ranked_.requests.distinct(); ++i)
    if (std::isinf(prices_[cell_of(ranked_.of(i))])) found.push_back(i);
  return found;
}

double Grid::price_under(const Cells& gears, size_t server) const {
  return server == gears.size() ? penalty_ : prices_[gears[server]];
}

std::vector<size_t> Grid::servers(const Cells& gears) const {
  std::vector<size_t> found(occupied_.size(), gears.size());
  std::vector<double> least(occupied_.size(), penalty_);
  const size_t axes = levels_.size();
  for (size_t gear = 0; gear < gears.size(); ++gear) {
    const Ranks top = corner(gears[gear]);
    const double price = prices_[gears[gear]];
    // A cell that a gear holds does not come after the gear's own.
    for (size_t i = 0; i < occupied_.size() && occupied_[i] <= gears[gear]; ++i) {
      if (price >= least[i] || !std::equal(top.data(), top.data() + axes, &corners_[i * axes], std::greater_equal()))
        continue;
      found[i] = gear;
      least[i] = price;
    }
  }
  return found;
}

double Grid::cost(const Cells& gears) const {
  const std::vector<size_t> served_by = servers(gears);
  double total = 0;
  for (size_t i = 0; i < occupied_.size(); ++i) total += counts_[occupied_[i]] * price_under(gears, served_by[i]);
  return total;
}

/// Gives each cell the sum over all the cells that it holds.
void Grid::accumulate(std::vector<double>& amounts) const {
  size_t stride = 1;
  for (size_t axis = levels_.size(); axis-- > 0;) {
    const size_t block = stride * levels_[axis].size();
    for (size_t start = 0; start < amounts.size(); start += block)
      for (size_t cell = start + stride; cell < start + block; ++cell) amounts[cell] += amounts[cell - stride];
    stride = block;
  }
}

/// A new gear saves, for each dearer one, the difference in price on those of its requests that the new one holds.
bool Grid::add_best(Cells& gears) {
  const std::vector<size_t> served_by = servers(gears);
  std::vector<double> savings(counts_.size());
  std::vector<double> held(counts_.size());
  for (size_t server = 0; server <= gears.size(); ++server) {
    std::ranges::fill(held, 0);
    for (size_t i = 0; i < occupied_.size(); ++i)
      if (served_by[i] == server) held[occupied_[i]] = counts_[occupied_[i]];
    accumulate(held);
    const double present = price_under(gears, server);
    for (size_t cell = 0; cell < held.size(); ++cell)
      if (prices_[cell] < present) savings[cell] += held[cell] * (present - prices_[cell]);
    steps_left_ -= std::ssize(held) * std::ssize(levels_);
  }
  const auto best = std::ranges::max_element(savings);
  if (*best > 0) gears.push_back(static_cast<size_t>(best - savings.begin()));
  return *best > 0;
}

void Grid::descend(Cells& gears, size_t most) {
  while (gears.size() < most && add_best(gears)) continue;
  double least = cost(gears);
  // The oldest gear makes way for the best one, until each has had its turn in vain.
  for (size_t in_vain = 0; in_vain < gears.size() && steps_left_ > 0;) {
    Cells other(gears.begin() + 1, gears.end());
    add_best(other);
    if (const double own = cost(other); own < least * (1 - kLeastGain)) {
      gears = std::move(other);
      least = own;
      in_vain = 0;
    } else {
      std::ranges::rotate(gears, gears.begin() + 1);
      ++in_vain;
    }
  }
}

std::vector<Ranks> Grid::improved(const std::vector<Ranks>& gears, size_t most, int restarts) {
  Cells best;
  for (const Ranks& gear : gears) best.push_back(cell_of(gear));
  while (best.size() < most && add_best(best)) continue;
  steps_left_ = kSearchSteps;
  descend(best, most);

  // The same choices on every run and platform. NOLINTNEXTLINE(cert-msc32-c,cert-msc51-cpp)
  std::minstd_rand chance;
  for (int attempt = 0; attempt < restarts && best.size() > 1 && steps_left_ > 0; ++attempt) {
    Cells other = best;
    for (int dropped = 0; dropped < 2; ++dropped)
      other.erase(other.begin() + static_cast<int64_t>(chance() % other.size()));
    if (const size_t cell = occupied_[chance() % occupied_.size()]; std::isfinite(prices_[cell])) other.push_back(cell);
    descend(other, most);
    if (cost(other) < cost(best) * (1 - kLeastGain)) best = std::move(other);
  }
  std::vector<Ranks> found;
  for (const size_t cell : best) found.push_back(corner(cell));
  return found;
}

}  // namespace sw
