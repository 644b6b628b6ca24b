#include "analysis/earlier_results.h"

#include <algorithm>
#include <utility>

namespace sw {
namespace {

/// Many nodes share one scalar, and find their result sooner under its own fact.
bool is_weight(const Tensor& fact) { return fact.constant && is_float(fact.dtype) && fact.constant->count() > 1; }

bool may_hold_constant(const Tensor& fact) { return fact.constant || fact.contents || fact.either; }

}  // namespace

/// Layers differ in their weights, of which most rules look only at the type. A rule that has read no constant's
/// elements, and has handed no constant on, would do the same with other weights.
bool EarlierResults::repeat_but_for_weights_or(const Situation& exact, const OpDef& def, const Node& node,
                                               FunctionRef<bool()> run_rule) {
  const std::optional<Situation> loose = but_for_weights(def, node);
  if (loose && repeat(*loose, node)) return true;

  const uint64_t reads = Constant::reads_on_this_thread();
  if (!run_rule()) return false;
  bool is_blind = loose && reads == Constant::reads_on_this_thread();
  Result result{.epoch = facts_.scope.epoch(), .is_lasting = facts_.scope.is_lasting()};
  for (const ValueId output : node.outputs) {
    if (!output) continue;
    result.outputs.push_back(facts_.tensors.id_of(output));
    is_blind = is_blind && !may_hold_constant(facts_[output]);
  }
  results_.record(is_blind ? *loose : exact, std::move(result));
  return false;
}

std::optional<Situation> EarlierResults::but_for_weights(const OpDef& def, const Node& node) {
  constexpr uint32_t kWeight = FactId().index() - 1;
  const auto holds_weight = [&](ValueId input) { return input && is_weight(facts_[input]); };
  if (std::ranges::none_of(node.inputs, holds_weight)) return std::nullopt;

  Situation situation(def, node);
  situation.add_outputs(node);
  for (const ValueId input : node.inputs) {
    if (!holds_weight(input)) {
      situation.add((input ? facts_.tensors.id_of(input) : FactId()).index());
      continue;
    }
    Tensor rest = facts_[input];
    rest.constant = nullptr;
    situation.add(kWeight);
    situation.add(facts_.tensors.intern(std::move(rest)).index());
  }
  return situation;
}

/// A result stays true while knowledge only grows. It is as good as a new one unless what has been learnt since
/// concerns a symbol of the node's facts.
bool EarlierResults::outlasts_news(Result& result, const Node& node) const {
  const auto is_quiet = [&](Expr e) { return facts_.scope.is_quiet_since(result.epoch, e.symbols()); };
  const auto is_quiet_input = [&](ValueId input) { return !input || all_exprs(facts_[input], is_quiet); };
  const auto is_quiet_output = [&](FactId fact) { return all_exprs(facts_.tensors[fact], is_quiet); };
  const bool outlasts = result.is_lasting && std::ranges::all_of(node.inputs, is_quiet_input) &&
                        std::ranges::all_of(result.outputs, is_quiet_output);
  if (outlasts && facts_.scope.is_lasting()) result.epoch = facts_.scope.epoch();
  return outlasts;
}

}  // namespace sw
