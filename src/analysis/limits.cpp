#include "analysis/limits.h"

#include <algorithm>
#include <set>

#include "analysis/sweep.h"
#include "graph/value_names.h"

namespace sw {
namespace {

/// A model counts its tokens once or twice. Each count costs a pass over the graph.
constexpr size_t kMaxCounters = 8;
constexpr int kMaxStepsFromInput = 16;

}  // namespace

void Limits::note_counter(NodeId node) {
  if (!replay_ && counters_.size() < kMaxCounters && counted_by(node)) counters_.push_back(node);
}

bool Limits::note_bound(NodeId node, Cond fits) {
  if (!replay_) return false;
  // Data that needs anything else of the sizes is not what the model was made for.
  if (replay_->after_count.contains(node) && sweep_.facts().requirements.size() == replay_->requirements)
    replay_->found.push_back({.condition = fits, .node = sweep_.blamed_node(node), .is_limit = true});
  return true;
}

/// A mask is all ones. Token ids are any number that is not compared with on the way, as the padding's id is.
std::optional<Limits::Tokens> Limits::counted_by(NodeId counter) const {
  const Model& model = sweep_.model();
  const Facts& facts = sweep_.facts();
  const auto is_data = [&](ValueId value) { return value && facts[value].from_data; };
  const auto is_input = [&](ValueId value) { return std::ranges::count(model[model.main].inputs, value) > 0; };
  std::set<int64_t> special;
  NodeId node = counter;
  for (int step = 0; step < kMaxStepsFromInput && node && model[node].graph == model[counter].graph; ++step) {
    const std::span<const ValueId> inputs = model[node].inputs;
    if (std::ranges::count_if(inputs, is_data) != 1) break;
    const ValueId source = *std::ranges::find_if(inputs, is_data);
    if (!is_integer_or_bool(facts[source].dtype) || !facts[source].ranked()) break;
    if (inputs.size() == 2 && facts[model[node].outputs[0]].dtype == DType::Bool && facts[source].dtype != DType::Bool)
      for (const ValueId other : inputs)
        if (other && facts[other].values.size() == 1 && facts[other].values[0].is_constant())
          special.insert(facts[other].values[0].offset());
    if (is_input(source)) {
      int64_t value = 1;
      while (special.contains(value)) ++value;
      return Tokens{source, value};
    }
    node = model[source].producer;
  }
  return std::nullopt;
}

void Limits::try_ordinary(NodeId counter, const Tokens& tokens) {
  const Model& model = sweep_.model();
  Facts& facts = sweep_.facts();
  Context cx(sweep_, counter);
  const ElementRange stated = cx.range(facts[tokens.input]);
  if (!cx.provably(le(stated.low.value_or(tokens.value), tokens.value) &&
                   ge(stated.high.value_or(tokens.value), tokens.value)))
    return;

  Replay replay{.requirements = facts.requirements.size()};
  HashSet<ValueId> changed{tokens.input};
  std::vector<NodeId> nodes;
  for (const NodeId id : model[model[counter].graph].nodes) {
    const Node& node = model[id];
    const OpDef* def = sweep_.table().find(model, id);
    // Dataflow branches give each node a guard of its own, which a replay would not know.
    if (def && def->is(Trait::TakesUnreached)) return;
    const auto is_changed = [&](ValueId input) { return input && changed.contains(input); };
    if (!def || def->is(Trait::ControlFlow | Trait::ShapeQuery) || std::ranges::none_of(node.inputs, is_changed))
      continue;
    nodes.push_back(id);
    const auto is_counted = [&](ValueId input) {
      return is_changed(input) && replay.after_count.contains(model[input].producer);
    };
    if (id == counter || std::ranges::any_of(node.inputs, is_counted)) replay.after_count.insert(id);
    for (const ValueId output : node.outputs)
      if (output && is_integer_or_bool(facts[output].dtype)) changed.insert(output);
  }

  Tensor ordinary = facts[tokens.input].like();
  ordinary.range = {tokens.value, tokens.value, true};
  replay_ = std::move(replay);
  sweep_.replay(tokens.input, std::move(ordinary), nodes, [] {});
  std::vector<Requirement> found = std::move(replay_->found);
  replay_.reset();
  for (Requirement& limit : found) {
    limit.reason = format("positions are counted over {}, and with no padding in it they must stay within the table",
                          quote(model[tokens.input].name));
    const Cond solved = facts.scope.solve(limit.condition);
    const bool is_new = std::ranges::count(facts.limits, solved, &Requirement::condition) == 0;
    if (is_new && facts.kind_of(solved.symbols()) == SymbolKind::Input) cx.require(std::move(limit));
  }
}

void Limits::find(GraphId graph) {
  const auto is_here = [&](NodeId counter) { return sweep_.model()[counter].graph == graph; };
  for (const NodeId counter : std::vector(counters_))
    if (const std::optional<Tokens> tokens = is_here(counter) ? counted_by(counter) : std::nullopt)
      try_ordinary(counter, *tokens);
  std::erase_if(counters_, is_here);
}

}  // namespace sw
