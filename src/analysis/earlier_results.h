// The facts that rules have given, kept for later nodes in the same situation (`precedents.h`).
#pragma once

#include <cstdint>
#include <optional>

#include "analysis/facts.h"
#include "analysis/precedents.h"
#include "support/function_ref.h"

namespace sw {

class EarlierResults {
 public:
  explicit EarlierResults(Facts& facts) : facts_(facts) {}

  /// Gives a node the facts of an earlier one, and says so. Failing that it calls `run_rule`, which says whether the
  /// facts that it has stored depend on the situation alone.
  bool repeat_or(const OpDef& def, const Node& node, FunctionRef<bool()> run_rule) {
    const Situation situation(def, node, facts_.tensors);
    return repeat(situation, node) || repeat_but_for_weights_or(situation, def, node, run_rule);
  }

 private:
  struct Result {
    SmallVector<FactId, 2> outputs;
    uint64_t epoch = 0;
    bool is_lasting = false;  ///< What was known then still is.
  };

  [[gnu::always_inline]] bool repeat(const Situation& situation, const Node& node) {
    Result* result = results_.find(situation);
    if (!result || (result->epoch != facts_.scope.epoch() && !outlasts_news(*result, node))) return false;
    const FactId* fact = result->outputs.data();
    for (const ValueId output : node.outputs)
      if (output) facts_.tensors.set(output, *fact++);
    return true;
  }

  bool repeat_but_for_weights_or(const Situation& exact, const OpDef& def, const Node& node,
                                 FunctionRef<bool()> run_rule);
  /// Absent if the node has no weights.
  std::optional<Situation> but_for_weights(const OpDef& def, const Node& node);
  bool outlasts_news(Result& result, const Node& node) const;

  Facts& facts_;
  Precedents<Result> results_;
};

}  // namespace sw
