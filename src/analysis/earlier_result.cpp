#include "analysis/earlier_result.h"

#include <algorithm>

namespace sw {

EarlierResult::EarlierResult(const Node& node, const Facts& facts)
    : epoch_(facts.scope.epoch()), is_lasting_(facts.scope.is_lasting()) {
  for (const ValueId output : node.outputs)
    if (output) outputs_.push_back(facts.tensors.id_of(output));
}

/// A result stays true while knowledge only grows. It is as good as a new one unless what has been learnt since
/// concerns a symbol of the node's facts.
bool EarlierResult::outlasts_news(const Node& node, const Facts& facts) {
  const auto is_quiet = [&](Expr e) { return facts.scope.is_quiet_since(epoch_, e.symbols()); };
  const auto is_quiet_input = [&](ValueId input) { return !input || all_exprs(facts[input], is_quiet); };
  const auto is_quiet_output = [&](FactId fact) { return all_exprs(facts.tensors[fact], is_quiet); };
  const bool outlasts =
      is_lasting_ && std::ranges::all_of(node.inputs, is_quiet_input) && std::ranges::all_of(outputs_, is_quiet_output);
  if (outlasts && facts.scope.is_lasting()) epoch_ = facts.scope.epoch();
  return outlasts;
}

}  // namespace sw
