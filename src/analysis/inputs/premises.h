// What the user says about a model's inputs, before any name in it is resolved.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/model.h"
#include "symbolic/formula.h"

namespace sw {

/// An end that is absent is open.
struct InputRange {
  std::optional<Formula> low;
  std::optional<Formula> high;

  bool operator==(const InputRange&) const = default;
};

/// One size or one element of an input. With neither a formula nor a range it is open, and gets a symbol of its own.
struct InputEntry {
  std::string text = "?";  ///< As the user spelt it, for messages.
  std::optional<Formula> exact;
  std::optional<InputRange> range;

  static InputEntry exactly(const Formula& formula) { return {formula.text(), formula}; }
  bool is_open() const { return !exact && !range; }
  std::optional<int64_t> number() const { return exact ? exact->number() : std::nullopt; }
  std::optional<std::string_view> name() const { return exact ? exact->name() : std::nullopt; }
  bool operator==(const InputEntry&) const = default;
};

/// An input's sizes or elements.
struct InputEntries {
  std::string input;
  std::vector<InputEntry> entries;
  bool names_tie = true;  ///< False where we chose the names, for a flag that has only numbers.

  bool operator==(const InputEntries&) const = default;
};

/// Each text is a formula, a range or `?`. A size may also be `-1`, which is open, and an element `true` or `false`.
/// Errors are InputErrors that name the place.
InputEntries parse_sizes(std::string input, std::span<const std::string> texts);
InputEntries parse_elements(std::string input, std::span<const std::string> texts);

struct SymbolRange {
  std::string symbol;
  int64_t low = 0;
  std::optional<int64_t> high;
  int64_t step = 1;

  bool operator==(const SymbolRange&) const = default;
};

/// A report may take for granted what is usual, and lists it. A written model may not: nobody reads a list to run it.
enum class FactsFor : uint8_t {
  /// A size starts at 1, an input keeps its default, and equally named axes are equal.
  Report,
  /// Only what the user stated holds, and the result stores that.
  Rewrite,
  /// Only what the user stated and the types of the inputs can say holds, since nothing is stored.
  Annotation,
};

using AxisOfInput = std::pair<ValueId, int>;

struct Premises {
  std::vector<InputEntries> shapes;  ///< `--input`
  std::vector<InputEntries> values;  ///< `--value`
  std::vector<SymbolRange> ranges;   ///< `--dim`
  std::vector<Formula> conditions;   ///< `--assume`
  std::vector<std::string> outputs;  ///< `--output`
  bool trust_annotations = false;

  FactsFor facts_for = FactsFor::Report;
  /// Conditions that other tools' flags probably mean, but cannot state. Only a report assumes them.
  std::vector<Formula> likely_ties;
  /// The inputs whose one element is an input symbol although no option speaks of it (`flags.h`).
  std::vector<ValueId> flags;
  /// Each axis that the graph pairs with an earlier one of the same name, and the first of those (`namesakes.h`).
  std::map<AxisOfInput, AxisOfInput> paired;
  /// Each symbol of a stored shape that was split off another, and that other.
  std::map<std::string, std::string, std::less<>> namesakes;
  /// The symbols that are the length of a cache, and so start from 0 in a report too.
  std::set<std::string, std::less<>> cache_lengths;

  bool operator==(const Premises&) const = default;
  bool is_for_report() const { return facts_for == FactsFor::Report; }
  /// Where a symbol with no stated range starts.
  int64_t least_size() const { return is_for_report() ? 1 : 0; }
};

}  // namespace sw
