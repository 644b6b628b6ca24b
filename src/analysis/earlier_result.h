// The facts that a rule gave for one node, kept for others in the same situation (`precedents.h`).
#pragma once

#include <cstdint>

#include "analysis/facts.h"

namespace sw {

class EarlierResult {
 public:
  /// Of a node that has just got its facts.
  EarlierResult(const Node& node, const Facts& facts);

  /// Gives them to a node in the same situation. False if its rule could now say more, or must say less.
  bool repeat(const Node& node, Facts& facts) {
    if (epoch_ != facts.scope.epoch() && !outlasts_news(node, facts)) return false;
    const FactId* fact = outputs_.data();
    for (const ValueId output : node.outputs)
      if (output) facts.tensors.set(output, *fact++);
    return true;
  }

 private:
  bool outlasts_news(const Node& node, const Facts& facts);

  SmallVector<FactId, 2> outputs_;
  uint64_t epoch_;
  bool is_lasting_;  ///< What was known then still is.
};

}  // namespace sw
