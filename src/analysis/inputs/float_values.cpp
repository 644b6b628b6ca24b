#include "analysis/inputs/float_values.h"

#include <algorithm>
#include <cmath>

#include "analysis/float_range.h"
#include "support/error.h"

namespace sw {
namespace {

/// The caller's number becomes the nearest one of the input's type.
FloatRange float_range_of(std::string_view name, const InputEntry& entry, DType dtype) {
  const auto number = [&](const std::optional<Formula>& end, double open) {
    const std::optional<double> value = end ? end->real() : open;
    if (!value) throw InputError(format("{} holds floats, so it takes numbers, and not {}", name, quote(entry.text)));
    return *value;
  };
  const InputRange ends = entry.range.value_or(InputRange{entry.exact, entry.exact});
  const FloatRange range{number(ends.low, FloatRange().low), number(ends.high, FloatRange().high), entry.is_open()};
  if (range.low > range.high) throw InputError(format("the range {} for {} is empty", quote(entry.text), name));
  const FloatRange held = rounded_outward(range, dtype);
  if (entry.exact && !(std::isfinite(held.low) && std::isfinite(held.high)))
    throw InputError(format("{} is {}, which cannot hold {}", name, dtype, entry.text));
  if (dtype != DType::Float32 || !std::isfinite(held.high - held.low)) return held;
  return {static_cast<float>(range.low), static_cast<float>(range.high), false};
}

}  // namespace

void state_floats(std::string_view name, std::span<const InputEntry> entries, Tensor& tensor) {
  std::vector<FloatRange> ranges;
  for (const InputEntry& entry : entries) ranges.push_back(float_range_of(name, entry, tensor.dtype));
  tensor.float_range = ranges[0];
  for (const FloatRange& range : ranges) tensor.float_range = join(tensor.float_range, range);

  const bool is_exact = std::ranges::all_of(ranges, [](const FloatRange& range) { return range.low == range.high; });
  const int64_t count = tensor.static_count().value_or(0);
  const bool has_reals = tensor.dtype == DType::Float32 || tensor.dtype == DType::Float64;
  if (!is_exact || !has_reals || count == 0 || count > kMaxTrackedElements) return;
  for (int64_t i = 0; i < count; ++i) tensor.reals.emplace_back(ranges[ranges.size() == 1 ? 0 : i].low);
  tensor.from_data = false;
}

std::vector<std::string> float_entries(const Tensor& tensor) {
  const auto text = [](double x) { return std::isfinite(x) ? to_string(Real(x)) : ""; };
  std::vector<std::string> entries;
  for (const Real element : tensor.reals) entries.push_back(to_string(element));
  if (entries.empty() && tensor.float_range.says_something())
    entries.push_back(format("{}..{}", text(tensor.float_range.low), text(tensor.float_range.high)));
  return entries;
}

bool meets_float_entries(const Tensor& tensor, std::span<const InputEntry> entries) {
  Tensor stated = tensor.like();
  if (entries.size() > 1 && tensor.static_count() != std::ssize(entries)) return false;
  state_floats("an input", entries, stated);
  if (!stated.reals.empty()) return stated.reals == tensor.reals;
  return join(stated.float_range, tensor.float_range) == stated.float_range;
}

}  // namespace sw
