// What the user says about a model's inputs, before any name in it is resolved.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "graph/model.h"

namespace sw {

/// An input's sizes or elements: each a number, a symbol, an expression, a range, `?` or `-1`.
struct InputEntries {
  std::string input;
  std::vector<std::string> entries;
  bool names_tie = true;  ///< False where we chose the names, for a flag that has only numbers.

  bool operator==(const InputEntries&) const = default;
};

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
  std::vector<InputEntries> shapes;     ///< `--input`
  std::vector<InputEntries> values;     ///< `--value`
  std::vector<SymbolRange> ranges;      ///< `--dim`
  std::vector<std::string> conditions;  ///< `--assume`
  std::vector<std::string> outputs;     ///< `--output`
  bool trust_annotations = false;

  FactsFor facts_for = FactsFor::Report;
  /// Conditions that other tools' flags probably mean, but cannot state. Only a report assumes them.
  std::vector<std::string> likely_ties;
  /// Each axis that the graph pairs with an earlier one of the same name, and the first of those (`namesakes.h`).
  std::map<AxisOfInput, AxisOfInput> paired;
  /// Each symbol of a stored shape that was split off another, and that other.
  std::map<std::string, std::string, std::less<>> namesakes;

  bool operator==(const Premises&) const = default;
  bool is_for_report() const { return facts_for == FactsFor::Report; }
  /// Where a symbol with no stated range starts.
  int64_t least_size() const { return is_for_report() ? 1 : 0; }
};

}  // namespace sw
