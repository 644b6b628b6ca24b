// A problem is a model and premises about it. An analysis is a problem and its finished facts, and holds all that those
// refer to, so a report can outlive the call that made it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/facts.h"
#include "analysis/inputs/premises.h"
#include "analysis/op_table.h"
#include "graph/model.h"
#include "symbolic/space.h"

namespace sw {

/// One choice of sizes, by symbol: a gear, or a corner of a profile.
struct NamedSizes {
  std::string label;  ///< `gear 2`, `--optShapes`
  std::vector<std::pair<std::string, int64_t>> sizes;

  bool operator==(const NamedSizes&) const = default;
};

/// A model and the user's options, parsed.
struct Problem {
  std::shared_ptr<const Model> model;
  std::shared_ptr<const OpTable> table;
  Premises premises;
  std::vector<NamedSizes> gears;    ///< From ATC's gear flags. The premises then allow these sizes only.
  std::vector<NamedSizes> corners;  ///< From trtexec's flags.
  /// The model as the user gave it, while `model` may be a rewritten one.
  std::shared_ptr<const Model> original = model;
  std::vector<Finding> findings;  ///< How `model` differs from the user's file. Each analysis repeats them.

  /// The same premises about a model that was made from this one.
  Problem with_model(std::shared_ptr<const Model> derived) const;
};

struct Analysis : Problem {
  Facts facts;

  const Problem& problem() const { return *this; }
};

using SharedAnalysis = std::shared_ptr<const Analysis>;

/// For a problem that comes up only once. A command asks its `Analyses` for any other.
SharedAnalysis analyse(Problem problem);
/// For facts that are at hand.
SharedAnalysis analysis_of(Problem problem, Facts facts);

/// The problem with these symbols held at these sizes, whatever their ranges were.
Problem at_sizes(Problem problem, const NamedSizes& sizes);
/// The same for a point of an analysis of it, whose scope names the symbols.
Problem at_point(Problem problem, const Scope& scope, const Point& point);
/// The problem that allows only these choices of sizes.
Problem at_any_of(Problem problem, const std::vector<NamedSizes>& choices);

/// The problem with the user's sizes, ranges and conditions lifted; absent if there is none. A number that the file
/// itself declares stays.
std::optional<Problem> relaxed(const Problem& problem);

/// The problem that a rewrite solves. Where a file lists all its initializers as inputs, its model has those that the
/// user does not name as constants.
Problem for_rewriting(Problem problem);

}  // namespace sw
