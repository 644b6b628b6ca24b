#include "check/wording.h"

#include <algorithm>
#include <array>
#include <limits>

#include "check/least_element.h"
#include "graph/value_names.h"

namespace sw {
namespace {

constexpr size_t kListedMembers = 6;
constexpr size_t kListedSymbols = 6;
constexpr size_t kLongestRule = 100;

/// All of them, if there are few.
std::optional<std::vector<int64_t>> few_members(const SizeSet& set) {
  std::vector<int64_t> members;
  for (const Progression& part : set.parts()) {
    if (!part.last || (Wide{*part.last} - part.first) / part.step >= Wide{kListedMembers}) return std::nullopt;
    for (Wide member = part.first; member <= *part.last; member += part.step)
      members.push_back(static_cast<int64_t>(member));
  }
  if (members.size() > kListedMembers) return std::nullopt;
  std::ranges::sort(members);
  return members;
}

std::string ends_of(int64_t low, std::optional<int64_t> high) {
  if (low == kLeastElement) return high ? format("up to {}", *high) : "any integer";
  return low == high ? std::to_string(low) : format("{}..{}", low, high ? std::to_string(*high) : "");
}

std::string in_words(const Progression& part) {
  std::string ends = ends_of(part.first, part.last);
  if (part.step == 1 || part.last == part.first) return ends;
  const int64_t rest = floored_remainder(part.first, part.step);
  if (rest == 0) return format("{}, a multiple of {}", ends, part.step);
  return format("{}, {} more than a multiple of {}", ends, rest, part.step);
}

/// `0, 25..31` for sorted numbers.
std::string runs_of(const std::vector<int64_t>& numbers) {
  std::vector<std::string> runs;
  for (size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    runs.push_back(ends_of(numbers[first], numbers[last]));
  }
  return some_of(runs, kListedMembers);
}

/// For a set that is whole residue classes between its ends.
std::optional<std::string> by_residues(const SizeSet& set, Expr symbol) {
  const std::optional<std::vector<int64_t>> residues = set.residues();
  if (!residues) return std::nullopt;
  const Bounds hull = set.hull();
  return format("{}, with {} % {} in {}", ends_of(*hull.low(), hull.high()), symbol, set.parts()[0].step,
                runs_of(*residues));
}

/// For a finite set whose gaps repeat, which is held as its runs.
std::optional<std::string> by_repeats(const SizeSet& set, Expr symbol) {
  const std::span<const Progression> runs = set.parts();
  if (runs.size() < 4 || !set.hull().high()) return std::nullopt;
  const int64_t period = runs[2].first - runs[1].first;
  const int64_t length = *runs[1].last - runs[1].first;
  for (size_t i = 0; i < runs.size(); ++i) {
    const Wide start = runs[1].first + (Wide{period} * i - period);
    const bool starts = i == 0 ? runs[i].first >= start : runs[i].first == start;
    const bool ends = i + 1 == runs.size() ? *runs[i].last <= start + length : *runs[i].last == start + length;
    if (runs[i].step != 1 || !starts || !ends) return std::nullopt;
  }
  const int64_t low = floored_remainder(runs[1].first, period);
  const std::string residues = low + length < period
                                   ? ends_of(low, low + length)
                                   : format("{}, {}", ends_of(0, low + length - period), ends_of(low, period - 1));
  return format("{}, with {} % {} in {}", ends_of(runs[0].first, runs.back().last), symbol, period, residues);
}

std::string ordinal(int index) {
  constexpr std::array kWords = {"first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth"};
  return index < std::ssize(kWords) ? kWords.at(index) : "";
}

}  // namespace

std::string in_words(const SizeSet& set, Expr symbol) {
  if (set.is_empty()) return "none";
  if (set.parts().size() == 1 && set.parts()[0].step == 1) return in_words(set.parts()[0]);
  const std::optional<std::vector<int64_t>> members = few_members(set);
  if (members && members->size() > 1 && (set.parts().size() > 1 || members->size() <= 3))
    return format("{} or {}", join(std::span(*members).first(members->size() - 1), ", "), members->back());
  if (set.parts().size() == 1) return in_words(set.parts()[0]);
  if (const std::optional<std::string> text = by_residues(set, symbol)) return *text;
  if (const std::optional<std::string> text = by_repeats(set, symbol)) return *text;

  const SizeSet between({{*set.hull().low(), set.hull().high()}});
  if (const std::string rule = to_string(set.describe(symbol, &between));
      set.parts().size() > 3 && rule.size() <= kLongestRule)
    return format("{}, with {}", in_words(between.parts()[0]), rule);

  const std::span<const Progression> shown = set.parts().first(std::min(set.parts().size(), kListedMembers));
  const std::string text = join(shown, " or ", [](const Progression& part) {
    return ends_of(part.first, part.last) + (part.step > 1 && part.last != part.first ? format(":{}", part.step) : "");
  });
  return shown.size() == set.parts().size() ? text
                                            : format("{} or {} more such", text, set.parts().size() - shown.size());
}

std::string in_words(const Model& model, const Place& place) {
  return format("{} {} of {}", place.is_element ? "element" : "axis", place.index, quote(model[place.value].name));
}

std::string in_words(const Model& model, const Facts& facts, const InputSymbol& input) {
  const std::string name = quote(model[input.input].name);
  if (facts[input.input].contents) return facts.scope.symbol(input.symbol).name;
  if (input.is_value && facts[input.input].values.size() == 1) return "the value of " + name;
  if (ordinal(input.axis).empty()) return in_words(model, Place{input.input, input.axis, input.is_value});
  return format("the {} {} of {}", ordinal(input.axis), input.is_value ? "element" : "size", name);
}

std::string in_words(const Facts& facts, const Point& point, std::span<const SymbolId> first) {
  std::vector<SymbolId> order(first.begin(), first.end());
  for (const SymbolId symbol : point.ids())
    if (!std::ranges::binary_search(first, symbol)) order.push_back(symbol);
  std::vector<std::string> parts;
  parts.reserve(order.size());
  for (const SymbolId symbol : order)
    parts.push_back(format("{} = {}", facts.scope.symbol(symbol).name, point[symbol]));
  return some_of(parts, kListedSymbols);
}

std::vector<std::string> in_words(const Facts& facts, const Point& point, const Repair& repair) {
  std::vector<std::string> sentences;
  for (const auto& [symbol, below, above] : repair.neighbours) {
    const std::string sizes =
        below && above ? format("sizes are {} and {}", *below, *above) : format("size is {}", below ? *below : *above);
    sentences.push_back(format("{}{} is {}; the nearest valid {}",
                               repair.any_one_will_do && !sentences.empty() ? "or: " : "",
                               facts.scope.symbol(symbol).name, point[symbol], sizes));
  }
  if (sentences.empty() && repair.nearest) {
    std::vector<SymbolId> changed;
    for (const SymbolId symbol : point.ids())
      if (point[symbol] != (*repair.nearest)[symbol]) changed.push_back(symbol);
    sentences.push_back("the nearest valid sizes are " + in_words(facts, *repair.nearest, changed));
  }
  return sentences;
}

std::string in_words(const Model& model, NodeId node, std::string_view reason) {
  return node ? format("{}: {}", describe(model, node), reason) : std::string(reason);
}

}  // namespace sw
