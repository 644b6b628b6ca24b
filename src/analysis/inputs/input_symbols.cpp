#include "analysis/inputs/input_symbols.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "graph/value_names.h"
#include "support/error.h"
#include "symbolic/parse.h"

namespace sw {

Bounds bounds_of(const SymbolRange& range) {
  const Bounds interval = range.high ? Bounds::between(range.low, *range.high) : Bounds::at_least(range.low);
  return interval.stepped(range.step, floored_remainder(range.low, range.step));
}

InputSymbols::InputSymbols(const Premises& premises, Facts& facts) : premises_(premises), facts_(facts) {
  for (const SymbolRange& range : premises.ranges) ranges_[range.symbol] = &range;
}

Expr InputSymbols::named(std::string_view name, const InputPlace& place) {
  const auto split = premises_.namesakes.find(name);
  if (split == premises_.namesakes.end() || is_taken(name)) return find_or_declare(name, place);
  const Expr namesake = find_or_declare(split->second, place);
  return premises_.is_for_report() ? namesake : split_off(namesake, name, place);
}

Expr InputSymbols::alike(std::string_view name, const InputPlace& place, std::string_view suggestion) {
  const Expr holder = named(name, place);
  const bool has_one_size = facts_.scope.symbol(*holder.symbol()).declared.constant().has_value();
  if (premises_.is_for_report() || has_one_size || tied_.contains(std::string(name))) return holder;

  const AxisOfInput axis{place.input, place.index};
  if (const auto pair = premises_.paired.find(axis); pair != premises_.paired.end() && by_axis_.contains(pair->second))
    return by_axis_.at(pair->second);
  return by_axis_[axis] = claimed_.insert(holder).second ? holder : split_off(holder, suggestion, place);
}

/// The range that was stated for a name holds for each axis of that name.
Expr InputSymbols::split_off(Expr namesake, std::string_view suggestion, const InputPlace& place) {
  const SymbolId holder = *namesake.symbol();
  const bool has_range = facts_.input(holder)->has_range;
  return declare(suggestion, {.input = place.input, .axis = place.index, .is_named = false, .namesake = holder},
                 has_range ? std::optional(facts_.scope.symbol(holder).declared) : std::nullopt);
}

Expr InputSymbols::find_or_declare(std::string_view name, const InputPlace& place) {
  if (const auto found = by_name_.find(std::string(name)); found != by_name_.end()) return found->second;
  InputSymbol entry{.input = place.input, .axis = place.index, .is_value = place.is_value};
  if (!is_symbol_name(name)) entry.original = name;
  const Expr symbol = declare(name, std::move(entry), std::nullopt);
  by_name_.emplace(name, symbol);
  return symbol;
}

Expr InputSymbols::unnamed(std::string_view suggestion, const InputPlace& place, const std::optional<Bounds>& stated) {
  return declare(suggestion, {.input = place.input, .axis = place.index, .is_value = place.is_value, .is_named = false},
                 stated);
}

Expr InputSymbols::declare(std::string_view wanted, InputSymbol entry, const std::optional<Bounds>& stated) {
  const std::string stem = to_symbol_name(wanted);
  std::string name = stem;
  if (is_taken(name)) name = format("{}_{}", stem, facts_.inputs.size());
  while (is_taken(name)) name += '_';

  const SymbolRange* range = range_of(name);
  if (!range && !entry.original.empty()) range = range_of(entry.original);
  Bounds bounds =
      stated.value_or(Bounds::at_least(premises_.cache_lengths.contains(name) ? 0 : premises_.least_size()));
  if (range) bounds = meet(stated.value_or(Bounds()), bounds_of(*range));
  if (bounds.is_empty()) throw InputError(format("the range of {} is empty", quote(name)));

  const Expr symbol = facts_.scope.declare({.name = name, .kind = SymbolKind::Input, .declared = bounds});
  entry.symbol = *symbol.symbol();
  entry.has_range = range || stated;
  facts_.inputs.push_back(std::move(entry));
  by_name_.emplace(std::move(name), symbol);
  return symbol;
}

const SymbolRange* InputSymbols::range_of(std::string_view name) const {
  const auto found = ranges_.find(name);
  return found == ranges_.end() ? nullptr : found->second;
}

Expr InputSymbols::at(std::string_view name) const {
  if (const auto found = by_name_.find(std::string(name)); found != by_name_.end()) return found->second;
  std::vector<std::string_view> real;
  real.reserve(facts_.inputs.size());
  for (const InputSymbol& input : facts_.inputs) real.push_back(facts_.scope.symbol(input.symbol).name);
  throw InputError(no_such("symbol", name, std::move(real)));
}

void InputSymbols::add_premise(Cond condition, std::string_view source) {
  const Truth truth = facts_.scope.decide(condition);
  if (truth == Truth::True) return;
  if (truth == Truth::False || !facts_.scope.assume(condition))
    throw InputError(format("{} cannot hold at any size that the other options allow", source));
  facts_.premises.push_back(condition);
}

void InputSymbols::list_defaults() {
  std::vector<std::string_view> names;
  std::vector<std::string_view> caches;
  for (const InputSymbol& input : facts_.inputs) {
    const std::string& name = facts_.scope.symbol(input.symbol).name;
    if (!input.has_range)
      (premises_.is_for_report() && premises_.cache_lengths.contains(name) ? caches : names).push_back(name);
  }
  std::vector<std::string> parts;
  if (!names.empty()) parts.push_back(format("any size from {} up: {}", premises_.least_size(), join(names, ", ")));
  if (!caches.empty()) parts.push_back(format("from 0 up, as the length of a cache: {}", join(caches, ", ")));
  if (parts.empty()) return;
  facts_.default_ranges = facts_.assumptions.size();
  facts_.assumptions.push_back(format("with no range stated, {}", join(parts, "; ")));
}

}  // namespace sw
