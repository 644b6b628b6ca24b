#include "options/gears.h"

#include <algorithm>

#include "support/error.h"
#include "support/spelling.h"
#include "support/text.h"

namespace sw {
namespace {

/// Each gear's model is held in memory until all are known to be valid.
constexpr size_t kMaxListedGears = 1000;

NamedSizes parse_gear(const std::string& text, size_t index) {
  NamedSizes gear{format("gear {}", index), {}};
  for (const std::string& entry : split_list(text, ',')) {
    const size_t equals = entry.rfind('=');
    const std::string symbol(trim(std::string_view(entry).substr(0, equals)));
    const std::optional<int64_t> size =
        equals == std::string::npos ? std::nullopt : to_integer(trim(entry.substr(equals + 1)));
    if (!size || symbol.empty())
      throw InputError(format("--gear {}: expected SYMBOL=NUMBER, as in batch=4,seq=128", quote(entry)));
    if (std::ranges::count(gear.sizes, symbol, &std::pair<std::string, int64_t>::first) > 0)
      throw InputError(format("--gear {} gives {} twice", quote(text), quote(symbol)));
    gear.sizes.emplace_back(symbol, *size);
  }
  if (gear.sizes.empty()) throw InputError("--gear is empty: expected SYMBOL=NUMBER, as in batch=4,seq=128");
  return gear;
}

}  // namespace

std::vector<NamedSizes> gears_of(const Problem& problem, const std::vector<std::string>& texts) {
  if (!texts.empty() && !problem.gears.empty()) throw InputError("--gear cannot be combined with ATC's gear flags");
  if (texts.size() > kMaxListedGears) throw InputError(format("there are more than {} gears", kMaxListedGears));
  std::vector<NamedSizes> gears = problem.gears;
  for (const std::string& text : texts) {
    const NamedSizes gear = parse_gear(text, gears.size());
    for (const NamedSizes& earlier : gears)
      if (std::ranges::is_permutation(earlier.sizes, gear.sizes))
        throw InputError(format("{} is the same as {}", describe_gear(gear), earlier.label));
    gears.push_back(gear);
  }
  if (gears.empty()) throw InputError("there is no gear: give one or more, as in --gear batch=1,seq=128");
  return gears;
}

std::string describe_gear(const NamedSizes& gear) {
  return format("{} ({})", gear.label,
                join(gear.sizes, ", ", [](const auto& size) { return format("{}={}", size.first, size.second); }));
}

}  // namespace sw
