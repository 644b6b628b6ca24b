// Tells whether a tensor only repeats itself along an axis, so that the axis could have any size.
#pragma once

#include "analysis/current_facts.h"
#include "analysis/op_table.h"
#include "ops/matcher.h"

namespace sw {

class Uniformity {
 public:
  Uniformity(const Model& model, const OpTable& table, const CurrentFacts& facts, const Matcher& match)
      : model_(model), table_(table), facts_(facts), match_(match) {}

  /// The axis counts from the end, as in broadcasting: 1 is the last. False if it cannot be seen.
  bool holds(ValueId value, int from_end, int depth = 0) const;

 private:
  bool follows_from_inputs(NodeId node, int from_end, int depth) const;

  const Model& model_;
  const OpTable& table_;
  const CurrentFacts& facts_;
  const Matcher& match_;
};

}  // namespace sw
