#include "device/gears/choose.h"

#include <algorithm>
#include <numeric>

#include "device/gears/search.h"
#include "support/error.h"

namespace sw {
namespace {

class GearChooser {
 public:
  GearChooser(const Requests& requests, const Cost& cost, const Validity& validity)
      : requests_(requests),
        validity_(validity),
        scope_(validity.facts().scope),
        choice_{.measure = measure_for(cost.total),
                .requests = std::accumulate(requests.counts.begin(), requests.counts.end(), int64_t{0}),
                .is_optimal = requests.symbols.size() == 1},
        prices_(validity, requests.symbols, cost.total.*choice_.measure) {}

  GearChoice run(size_t most) {
    choice_.unpadded_price = unpadded_price();
    std::vector<size_t> numbers{most, most + 1};
    if (most > 1) numbers.push_back(most - 1);
    GearChoices choices = (choice_.is_optimal ? gears_on_line : gears_on_grid)(requests_, prices_, numbers);

    const Service service = serve(choices[0]);
    if (service.stranded)
      throw JobError(format("no {} valid gears were found that hold every request: {} is left over. Raise --buckets",
                            most, describe(*service.stranded)));
    choice_.mean_price = service.mean_price;
    for (size_t i = 0; i < choices[0].size(); ++i)
      if (service.requests[i] > 0) add_gear(choices[0][i], service.requests[i]);
    if (choice_.gears.size() < most) return std::move(choice_);

    if (const MeanPrice more = mean_of(choices[1], most + 1); more.price < choice_.mean_price) choice_.with_more = more;
    if (most > 1) choice_.with_fewer = mean_of(choices[2], most - 1);
    return std::move(choice_);
  }

 private:
  struct Service {
    std::vector<int64_t> requests;  ///< By gear.
    double mean_price = 0;
    std::optional<size_t> stranded;
  };

  static Expr Counts::* measure_for(const Counts& total) {
    for (const auto count : {&Counts::macs, &Counts::other, &Counts::bytes_written})
      if (!(total.*count).is_constant()) return count;
    return &Counts::macs;
  }

  NamedSizes named(std::span<const int64_t> sizes) const {
    NamedSizes found{format("gear {}", choice_.gears.size())};
    for (size_t i = 0; i < sizes.size(); ++i)
      found.sizes.emplace_back(scope_.symbol(requests_.symbols[i]).name, sizes[i]);
    return found;
  }

  std::string describe(size_t request) const {
    const auto show = [](const auto& size) { return format("{}={}", size.first, size.second); };
    return format("the request {} on line {}", join(named(requests_[request]).sizes, ", ", show),
                  requests_.lines[request]);
  }

  [[noreturn]] void refuse(size_t request) const {
    for (size_t i = 0; i < requests_.symbols.size(); ++i) {
      const SizeSet& valid = validity_.valid().values(requests_.symbols[i]);
      if (const std::optional<int64_t> greatest = valid.hull().high(); greatest && *greatest < requests_[request][i])
        throw JobError(format("no valid size holds {}: {} is at most {}", describe(request),
                              scope_.expr(requests_.symbols[i]), *greatest));
    }
    throw JobError(format("no valid size was found that holds {}; `check` gives the relations among the sizes",
                          describe(request)));
  }

  double mean(Wide total) const { return static_cast<double>(total) / static_cast<double>(choice_.requests); }

  double unpadded_price() const {
    Wide total = 0;
    for (size_t i = 0; i < requests_.distinct(); ++i) {
      const std::optional<PricedGear> own = prices_.holding(requests_[i]);
      if (!own) refuse(i);
      total += Wide{own->price} * requests_.counts[i];
    }
    return mean(total);
  }

  /// Puts the gears in order, so that each request runs on the first that holds it.
  Service serve(std::vector<PricedGear>& gears) const {
    std::ranges::sort(gears, [](const PricedGear& a, const PricedGear& b) {
      return a.price != b.price ? a.price < b.price : std::ranges::lexicographical_compare(a.sizes, b.sizes);
    });
    Service service{std::vector<int64_t>(gears.size())};
    Wide total = 0;
    for (size_t i = 0; i < requests_.distinct(); ++i) {
      const auto gear = std::ranges::find_if(gears, [&](const PricedGear& each) { return each.holds(requests_[i]); });
      if (gear == gears.end()) return {.stranded = i};
      service.requests[static_cast<size_t>(gear - gears.begin())] += requests_.counts[i];
      total += Wide{gear->price} * requests_.counts[i];
    }
    service.mean_price = mean(total);
    return service;
  }

  MeanPrice mean_of(std::vector<PricedGear>& gears, size_t number) const {
    const Service service = serve(gears);
    return {number, service.stranded ? std::nullopt : std::optional(service.mean_price)};
  }

  void add_gear(const PricedGear& gear, int64_t requests) {
    choice_.gears.push_back({named(gear.sizes), gear.price, requests});
  }

  const Requests& requests_;
  const Validity& validity_;
  Scope& scope_;
  GearChoice choice_;
  Prices prices_;
};

}  // namespace

GearChoice choose_gears(const Requests& requests, const Cost& cost, const Validity& validity, size_t most) {
  return GearChooser(requests, cost, validity).run(most);
}

}  // namespace sw
