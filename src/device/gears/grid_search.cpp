// Gears for several symbols are first chosen among the cells of a coarse grid. They are then moved on ever finer grids
// that have cells only around them, until neighbouring sizes have been tried. Few distinct sizes need one grid.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "device/gears/grid.h"
#include "device/gears/search.h"

namespace sw {
namespace {

constexpr size_t kCoarseCells = 4096;
constexpr size_t kMostCells = 32'768;
constexpr int kRestarts = 40;

size_t cell_count(const Grid::Levels& levels) {
  size_t cells = 1;
  for (std::vector<uint32_t> own : levels) {
    std::ranges::sort(own);
    cells =
        std::min(cells * static_cast<size_t>(std::unique(own.begin(), own.end()) - own.begin() + 1), 2 * kMostCells);
  }
  return cells;
}

/// Half of them part the requests evenly, and half the sizes, since rare requests may be large.
std::vector<uint32_t> spread_levels(const RankedRequests& ranked, size_t axis, size_t wanted) {
  const size_t distinct = ranked.sizes[axis].size();
  std::vector<uint32_t> levels(std::min(distinct, wanted));
  std::iota(levels.begin(), levels.end(), 0);
  if (distinct <= wanted) return levels;

  std::vector<int64_t> up_to(distinct);
  for (size_t i = 0; i < ranked.requests.distinct(); ++i) up_to[ranked.ranks[axis][i]] += ranked.requests.counts[i];
  std::partial_sum(up_to.begin(), up_to.end(), up_to.begin());
  levels.resize(wanted - 1);
  for (size_t i = 0; i < levels.size(); ++i) {
    const auto share = static_cast<int64_t>(Wide{up_to.back()} * (i + 1) / wanted);
    const auto by_requests = static_cast<size_t>(std::ranges::lower_bound(up_to, share) - up_to.begin());
    levels[i] = static_cast<uint32_t>(i % 2 == 0 ? by_requests : (i + 1) * distinct / wanted);
  }
  return levels;
}

/// A symbol with few sizes leaves its share of the cells to the others.
Grid::Levels coarse_levels(const RankedRequests& ranked) {
  std::vector<size_t> axes(ranked.sizes.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::stable_sort(axes, {}, [&](size_t axis) { return ranked.sizes[axis].size(); });
  Grid::Levels levels(axes.size());
  auto cells = static_cast<double>(kCoarseCells);
  for (size_t done = 0; done < axes.size(); ++done) {
    const auto share = static_cast<size_t>(std::lround(std::pow(cells, 1.0 / static_cast<double>(axes.size() - done))));
    const size_t wanted = std::clamp<size_t>(share, 1, ranked.sizes[axes[done]].size());
    levels[axes[done]] = spread_levels(ranked, axes[done], wanted);
    cells /= static_cast<double>(wanted);
  }
  return levels;
}

/// Near the edge of a relation such as `past + seq <= 4096`, a request may be valid and its cell's corner not.
Grid coarse_grid(const RankedRequests& ranked, const Prices& prices) {
  Grid::Levels levels = coarse_levels(ranked);
  Grid grid(ranked, prices, levels);
  const std::vector<size_t> stranded = grid.stranded();
  if (stranded.empty()) return grid;
  for (const size_t request : stranded) {
    for (size_t axis = 0; axis < levels.size(); ++axis)
      if (std::ranges::count(levels[axis], ranked.ranks[axis][request]) == 0)
        levels[axis].push_back(ranked.ranks[axis][request]);
    if (cell_count(levels) > kMostCells) break;
  }
  return {ranked, prices, std::move(levels)};
}

/// Each gear's own ranks, and on one axis those a stride to either side.
Grid::Levels levels_around(const RankedRequests& ranked, const std::vector<Ranks>& gears, size_t moved,
                           uint32_t stride) {
  Grid::Levels levels(ranked.sizes.size());
  const auto last = static_cast<uint32_t>(ranked.sizes[moved].size() - 1);
  for (const Ranks& gear : gears) {
    for (size_t axis = 0; axis < levels.size(); ++axis) levels[axis].push_back(gear[axis]);
    levels[moved].push_back(gear[moved] - std::min(gear[moved], stride));
    levels[moved].push_back(std::min(gear[moved] + stride, last));
  }
  return levels;
}

std::vector<Ranks> refined(const RankedRequests& ranked, const Prices& prices, std::vector<Ranks> gears, size_t most) {
  const Grid::Levels coarse = coarse_levels(ranked);
  std::vector<uint32_t> strides;
  for (size_t axis = 0; axis < coarse.size(); ++axis) {
    const size_t distinct = ranked.sizes[axis].size();
    strides.push_back(
        coarse[axis].size() == distinct ? 0 : static_cast<uint32_t>(2 * distinct / (coarse[axis].size() + 1)));
  }
  while (std::ranges::max(strides) > 0) {
    for (size_t axis = 0; axis < strides.size(); strides[axis++] /= 2) {
      Grid::Levels levels = levels_around(ranked, gears, axis, strides[axis]);
      if (strides[axis] > 0 && cell_count(levels) <= kMostCells)
        gears = Grid(ranked, prices, std::move(levels)).improved(gears, most, 0);
    }
  }
  return gears;
}

}  // namespace

GearChoices gears_on_grid(const Requests& requests, const Prices& prices, std::span<const size_t> numbers) {
  const RankedRequests ranked(requests);
  Grid grid = coarse_grid(ranked, prices);
  GearChoices choices;
  for (const size_t number : numbers) {
    std::vector<PricedGear>& gears = choices.emplace_back();
    for (const Ranks& place : refined(ranked, prices, grid.improved({}, number, kRestarts), number))
      gears.push_back(prices.holding(ranked.sizes_at(place)).value());
  }
  return choices;
}

}  // namespace sw
