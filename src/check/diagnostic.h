// A finding as it is put to the user.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "analysis/problem.h"

namespace sw {

struct Diagnostic : Finding {
  std::vector<std::string> notes;  ///< Where the sizes came from, and the way out.
  /// Whose facts show the node's inputs, if not the report's: those of one size that fails.
  SharedAnalysis witness;
};

inline bool has_error(const std::vector<Diagnostic>& diagnostics) {
  return std::ranges::any_of(diagnostics, [](const Diagnostic& each) { return each.severity == Severity::Error; });
}

}  // namespace sw
