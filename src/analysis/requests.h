// The input sizes that a model is asked to serve, and how often.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "symbolic/expr.h"

namespace sw {

/// Each distinct request once.
struct Requests {
  std::vector<SymbolId> symbols;  ///< Oldest first.
  std::vector<int64_t> sizes;     ///< One for each symbol, request after request.
  std::vector<int64_t> counts;    ///< Positive.
  std::vector<size_t> lines;      ///< Where each first appears in its file.
  std::vector<std::string> ignored_columns;

  size_t distinct() const { return counts.size(); }
  std::span<const int64_t> operator[](size_t request) const {
    return std::span(sizes).subspan(request * symbols.size(), symbols.size());
  }
};

}  // namespace sw
