#include "analysis/inputs/premises.h"

#include "support/error.h"
#include "support/spelling.h"
#include "support/text.h"

namespace sw {
namespace {

Formula parse_formula(std::string_view text, bool is_value) {
  if (is_value && (text == "true" || text == "True")) return Formula::of(1);
  if (is_value && (text == "false" || text == "False")) return Formula::of(0);
  return Formula::parse(text);
}

InputEntry parse_entry(const std::string& text, bool is_value) {
  if (text == "?" || (!is_value && text == "-1")) return {text};
  const std::optional<RangeEnds> ends = to_range(text);
  if (!ends) return {text, parse_formula(text, is_value)};
  InputRange range;
  if (!ends->low.empty()) range.low = parse_formula(ends->low, is_value);
  if (!ends->high.empty()) range.high = parse_formula(ends->high, is_value);
  return {.text = text, .range = std::move(range)};
}

InputEntries parse_entries(std::string input, std::span<const std::string> texts, bool is_value) {
  InputEntries parsed{std::move(input)};
  try {
    for (const std::string& text : texts) parsed.entries.push_back(parse_entry(text, is_value));
  } catch (const InputError& error) {
    throw InputError(format("{} {} of {}: {}", is_value ? "element" : "axis", parsed.entries.size(),
                            quote(parsed.input), error.what()));
  }
  return parsed;
}

}  // namespace

InputEntries parse_sizes(std::string input, std::span<const std::string> texts) {
  return parse_entries(std::move(input), texts, false);
}

InputEntries parse_elements(std::string input, std::span<const std::string> texts) {
  return parse_entries(std::move(input), texts, true);
}

}  // namespace sw
