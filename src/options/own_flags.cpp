#include "options/own_flags.h"

#include "support/error.h"
#include "support/spelling.h"

namespace sw {
namespace {

[[noreturn]] void refuse(std::string_view flag, std::string_view text, std::string_view why) {
  throw InputError(format("{} {}: {}", flag, quote(text), why));
}

std::string unquoted(std::string_view name) { return std::string(unwrap(unwrap(name, '\'', '\''), '"', '"')); }

std::vector<std::string> entries_of(std::string_view flag, std::string_view text, size_t start, char separator) {
  std::vector<std::string> entries = split_list(unwrap(text.substr(start), '[', ']'), separator);
  for (const std::string& entry : entries)
    if (entry.empty()) refuse(flag, text, "an entry of the list is empty");
  return entries;
}

InputEntries parse_values(std::string_view text) {
  const size_t mark = text.find('=');
  if (mark == std::string_view::npos) refuse("--value", text, "expected NAME=V,V,..., as in lengths=1..seq");
  return parse_elements(unquoted(text.substr(0, mark)), entries_of("--value", text, mark + 1, ','));
}

SymbolRange parse_range(std::string_view text) {
  const auto number = [&](std::string_view digits) {
    const std::optional<int64_t> value = to_integer(digits);
    if (!value) refuse("--dim", text, format("{} is not a 64-bit integer", quote(digits)));
    return *value;
  };
  const size_t mark = text.rfind('=');
  if (mark == std::string_view::npos) refuse("--dim", text, "expected SYMBOL=LOW..HIGH, as in seq=1..512");
  SymbolRange range{.symbol = unquoted(text.substr(0, mark))};

  std::string_view sizes = text.substr(mark + 1);
  if (const size_t colon = sizes.find(':'); colon != std::string_view::npos) {
    if (!to_range(sizes)) refuse("--dim", text, "a range is written LOW..HIGH, and a colon gives its step");
    range.step = number(sizes.substr(colon + 1));
    sizes = sizes.substr(0, colon);
  }
  const RangeEnds ends = to_range(sizes).value_or(RangeEnds{sizes, sizes});
  if (ends.low.empty()) refuse("--dim", text, "the range needs its low end");
  range.low = number(ends.low);
  if (!ends.high.empty()) range.high = number(ends.high);
  if (range.step < 1) refuse("--dim", text, "the step must be at least 1");
  if (range.high && *range.high < range.low) refuse("--dim", text, "the range is empty");
  return range;
}

Formula parse_assumption(std::string_view text) {
  try {
    return Formula::parse(trim(text));
  } catch (const InputError& error) {
    throw InputError(format("in the assumption {}: {}", quote(text), error.what()));
  }
}

}  // namespace

InputTexts split_input(std::string_view flag, std::string_view text, char separator) {
  const size_t mark = text.rfind(':');
  if (mark == std::string_view::npos)
    refuse(flag, text, format("expected a name, a colon and sizes, as in image:1{0}3{0}224{0}224", separator));
  return {unquoted(text.substr(0, mark)), entries_of(flag, text, mark + 1, separator)};
}

InputEntries parse_input(std::string_view flag, std::string_view text) {
  const InputTexts texts = split_input(flag, text);
  return parse_sizes(texts.input, texts.entries);
}

void add_options(const shapewright::Options& options, Premises& premises) {
  for (const std::string& text : options.inputs) premises.shapes.push_back(parse_input("--input", text));
  for (const std::string& text : options.values) premises.values.push_back(parse_values(text));
  for (const std::string& text : options.dims) {
    // A file may name a size `max(a, b)`, and split_list leaves that whole.
    for (const std::string& piece : split_list(text, ',')) premises.ranges.push_back(parse_range(piece));
  }
  for (const std::string& text : options.assume) premises.conditions.push_back(parse_assumption(text));
  premises.outputs = options.outputs;
  premises.trust_annotations = options.trust_annotations;
}

}  // namespace sw
