// With sizes in order, a gear serves a run of them that ends at its own. If `W(j)` requests have one of the first `j`
// sizes, the least cost of serving those with `k` gears is
//
//   best(k, j) = min over i < j of best(k - 1, i) + price(j) * (W(j) - W(i))
//
// Prices do not fall, so the best `i` does not fall as `j` grows, and each `k` takes `n log n` steps by halving.
#include <algorithm>
#include <array>
#include <utility>

#include "device/gears/search.h"

namespace sw {
namespace {

/// So many sizes that nobody asked for are priced too, since a branch may make a larger size the cheaper.
constexpr int kSpareSizes = 4096;

struct Stop {
  int64_t size = 0;
  int64_t price = 0;
  int64_t count = 0;
};

/// By size. Those that a larger size serves as cheaply are left out, and their requests go to it.
std::vector<Stop> stops_for(const Requests& requests, const Prices& prices) {
  std::vector<Stop> all;
  all.reserve(requests.distinct() + kSpareSizes);
  for (size_t i = 0; i < requests.distinct(); ++i) {
    const PricedGear gear = prices.holding(requests[i]).value();
    all.push_back({gear.sizes[0], gear.price, requests.counts[i]});
  }
  const auto [least, greatest] = std::ranges::minmax(all, {}, &Stop::size);
  for (int64_t size = least.size, spare = 0; spare < kSpareSizes && size / 2 < greatest.size; ++spare) {
    const std::optional<PricedGear> gear = prices.holding(std::array{size + 1});
    if (!gear) break;
    size = gear->sizes[0];
    all.push_back({size, gear->price});
  }
  std::ranges::sort(all, {}, &Stop::size);

  std::vector<Stop> stops;
  for (Stop stop : all) {
    const auto serves = [&](const Stop& smaller) {
      return stop.price < smaller.price || (stop.price == smaller.price && stop.count > 0);
    };
    for (; !stops.empty() && serves(stops.back()); stops.pop_back()) stop.count += stops.back().count;
    if (stop.count > 0) stops.push_back(stop);
  }
  return stops;
}

class LineSearch {
 public:
  LineSearch(std::vector<Stop> stops, size_t most) : stops_(std::move(stops)), served_{0}, best_{0} {
    for (const Stop& stop : stops_) {
      served_.push_back(served_.back() + stop.count);
      best_.push_back(Wide{stop.price} * served_.back());
    }
    starts_.emplace_back(best_.size());
    while (starts_.size() < std::min(most, stops_.size())) {
      const std::vector<Wide> with_fewer = best_;
      starts_.emplace_back(best_.size());
      add_gear(with_fewer, {1, stops_.size()}, {0, stops_.size() - 1});
    }
  }

  std::vector<PricedGear> gears(size_t most) const {
    std::vector<PricedGear> found;
    for (size_t k = std::min(most, starts_.size()), end = stops_.size(); k > 0 && end > 0; end = starts_[--k][end])
      found.push_back({{stops_[end - 1].size}, stops_[end - 1].price});
    return found;
  }

 private:
  struct Indices {
    size_t first;
    size_t last;
  };

  /// Settles `best(k, j)` for `j` among `ends`, whose best `i` are known to lie among `starts`.
  void add_gear(const std::vector<Wide>& with_fewer, Indices ends, Indices starts) {
    if (ends.first > ends.last) return;
    const size_t end = ends.first + (ends.last - ends.first) / 2;
    const auto cost = [&](size_t i) {
      return with_fewer[i] + Wide{stops_[end - 1].price} * (served_[end] - served_[i]);
    };
    size_t start = starts.first;
    best_[end] = cost(start);
    for (size_t i = start + 1; i <= std::min(starts.last, end - 1); ++i)
      if (cost(i) < best_[end]) best_[end] = cost(start = i);
    starts_.back()[end] = static_cast<uint32_t>(start);
    add_gear(with_fewer, {ends.first, end - 1}, {starts.first, start});
    add_gear(with_fewer, {end + 1, ends.last}, {start, starts.last});
  }

  std::vector<Stop> stops_;
  std::vector<int64_t> served_;
  std::vector<Wide> best_;
  std::vector<std::vector<uint32_t>> starts_;  ///< The best `i`, by `k - 1` and `j`.
};

}  // namespace

GearChoices gears_on_line(const Requests& requests, const Prices& prices, std::span<const size_t> numbers) {
  const LineSearch search(stops_for(requests, prices), std::ranges::max(numbers));
  GearChoices choices;
  for (const size_t number : numbers) choices.push_back(search.gears(number));
  return choices;
}

}  // namespace sw
