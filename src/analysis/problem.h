// One analysis together with all that it refers to, so that a report can outlive the call that made it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "analysis/facts.h"
#include "analysis/inputs/premises.h"
#include "analysis/op_table.h"
#include "graph/model.h"

namespace sw {

/// One choice of sizes, by symbol: a gear, or a corner of a profile.
struct NamedSizes {
  std::string label;  ///< `gear 2`, `--optShapes`
  std::vector<std::pair<std::string, int64_t>> sizes;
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
};

struct Analysis : Problem {
  Facts facts;
};

}  // namespace sw
