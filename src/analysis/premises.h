// What the user says about a model's inputs, before any name in it is resolved.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace sw {

/// An input's sizes or elements: each a number, a symbol, an expression, a range, `?` or `-1`.
struct InputEntries {
  std::string input;
  std::vector<std::string> entries;
};

struct SymbolRange {
  std::string symbol;
  int64_t low = 0;
  std::optional<int64_t> high;
  int64_t step = 1;
};

struct Premises {
  std::vector<InputEntries> shapes;     ///< `--input`
  std::vector<InputEntries> values;     ///< `--value`
  std::vector<SymbolRange> ranges;      ///< `--dim`
  std::vector<std::string> conditions;  ///< `--assume`
  std::vector<std::string> outputs;     ///< `--output`
  bool trust_annotations = false;
  /// Where a symbol with no stated range starts: 0 for facts that will be written into a model.
  int64_t least_size = 1;
};

}  // namespace sw
