#include "analysis/limits.h"

#include <algorithm>

#include "analysis/sweep.h"
#include "graph/value_names.h"

namespace sw {
namespace {

/// A model counts its tokens once or twice. Each count costs a pass over the graph.
constexpr size_t kMaxCounters = 8;
constexpr int kMaxStepsFromInput = 16;

}  // namespace

void Limits::note_counter(NodeId node) {
  if (replay_ || counters_.size() >= kMaxCounters) return;
  if (std::optional<Tokens> tokens = tokens_read_by(node, kMaxStepsFromInput))
    counters_.push_back({node, sweep_.blamed_node(node), std::move(*tokens)});
}

bool Limits::note_bound(NodeId node, Cond fits) {
  if (!replay_) return false;
  // Data that needs anything else of the sizes is not what the model was made for.
  if (follows_count(node) && sweep_.facts().requirements.size() == replay_->requirements)
    Context(sweep_, node).require({.condition = fits, .node = sweep_.blamed_node(node), .is_limit = true});
  return true;
}

void Limits::note_computed(NodeId node) {
  if (!replay_) return;
  const bool is_counted = follows_count(node);
  for (const ValueId output : sweep_.model()[node].outputs)
    if (output) mark(output, is_counted && is_integer_or_bool(sweep_.facts()[output].dtype));
}

void Limits::note_passed(std::span<const ValueId> from, std::span<const ValueId> to) {
  for (size_t i = 0; i < to.size(); ++i) {
    const ValueId given = i < from.size() ? from[i] : ValueId();
    if (!to[i]) continue;
    if (replay_)
      mark(to[i], given && replay_->counted.contains(given));
    else if (auto tokens = given ? tokens_of(given, kMaxStepsFromInput) : std::nullopt)
      passed_[to[i]] = std::move(*tokens);
    else
      passed_.erase(to[i]);
  }
}

void Limits::mark(ValueId value, bool is_counted) {
  if (is_counted)
    replay_->counted.insert(value);
  else
    replay_->counted.erase(value);
}

bool Limits::follows_count(NodeId node) const {
  const auto is_counted = [&](ValueId input) { return input && replay_->counted.contains(input); };
  return (node == replay_->counter->node && sweep_.blamed_node(node) == replay_->counter->site) ||
         std::ranges::any_of(sweep_.model()[node].inputs, is_counted);
}

std::optional<Limits::Tokens> Limits::tokens_of(ValueId value, int steps) const {
  const Model& model = sweep_.model();
  const Tensor& fact = sweep_.facts()[value];
  if (!fact.from_data || !is_integer_or_bool(fact.dtype) || !fact.ranked()) return std::nullopt;
  if (std::ranges::count(model[model.main].inputs, value) > 0) return Tokens{.input = value};
  if (const auto passed = passed_.find(value); passed != passed_.end()) return passed->second;
  const NodeId producer = model[value].producer;
  return producer && steps > 0 ? tokens_read_by(producer, steps) : std::nullopt;
}

std::optional<Limits::Tokens> Limits::tokens_read_by(NodeId id, int steps) const {
  const Facts& facts = sweep_.facts();
  const Node& node = sweep_.model()[id];
  const auto is_data = [&](ValueId value) { return value && facts[value].from_data; };
  if (std::ranges::count_if(node.inputs, is_data) != 1) return std::nullopt;
  const ValueId source = *std::ranges::find_if(node.inputs, is_data);
  std::optional<Tokens> tokens = tokens_of(source, steps - 1);
  const bool compares = node.inputs.size() == 2 && node.outputs[0] && facts[node.outputs[0]].dtype == DType::Bool &&
                        facts[source].dtype != DType::Bool;
  for (const ValueId other : node.inputs)
    if (tokens && compares && other && facts[other].values.size() == 1 && facts[other].values[0].is_constant())
      tokens->special.insert(facts[other].values[0].offset());
  return tokens;
}

/// The nodes that read an input's elements, or integers made of them. Absent if the graph cannot be replayed.
std::optional<std::vector<NodeId>> Limits::readers_of(ValueId input, GraphId graph) const {
  const Model& model = sweep_.model();
  HashSet<ValueId> changed{input};
  std::vector<NodeId> readers;
  for (const NodeId id : model[graph].nodes) {
    const Node& node = model[id];
    const OpDef* def = sweep_.table().find(model, id);
    // Dataflow branches give each node a guard of its own, which a replay would not know.
    if (def && def->is(Trait::TakesUnreached)) return std::nullopt;
    if (std::ranges::none_of(node.inputs, [&](ValueId read) { return read && changed.contains(read); })) continue;
    if (def ? def->is(Trait::ControlFlow | Trait::ShapeQuery)
            : !sweep_.find_function(node.domain, node.op, *node.overload))
      continue;
    readers.push_back(id);
    for (const ValueId output : node.outputs)
      if (output && is_integer_or_bool(sweep_.facts()[output].dtype)) changed.insert(output);
  }
  return readers;
}

/// A mask is all ones. Token ids are any number that is not compared with on the way, as the padding's id is.
void Limits::try_ordinary(const Counter& counter) {
  const Model& model = sweep_.model();
  Facts& facts = sweep_.facts();
  const ValueId input = counter.tokens.input;
  int64_t token = 1;
  while (counter.tokens.special.contains(token)) ++token;
  Context cx(sweep_, counter.site);
  const ElementRange stated = cx.range(facts[input]);
  if (!cx.provably(le(stated.low.value_or(token), token) && ge(stated.high.value_or(token), token))) return;
  const std::optional<std::vector<NodeId>> readers = readers_of(input, model[counter.site].graph);
  if (!readers) return;

  Tensor ordinary = facts[input].like();
  ordinary.range = {token, token, true};
  const auto known = std::ssize(facts.limits);
  std::vector<Requirement> found;
  replay_ = {.counter = &counter, .requirements = facts.requirements.size()};
  sweep_.replay(input, std::move(ordinary), *readers,
                [&] { found.assign(facts.limits.begin() + known, facts.limits.end()); });
  replay_.reset();
  for (Requirement& limit : found) {
    limit.reason = format("positions are counted over {}, and with no padding in it they must stay within the table",
                          quote(model[input].name));
    const Cond solved = facts.scope.solve(limit.condition);
    const bool is_new = std::ranges::count(facts.limits, solved, &Requirement::condition) == 0;
    if (is_new && facts.kind_of(solved.symbols()) == SymbolKind::Input) cx.require(std::move(limit));
  }
}

void Limits::find(GraphId graph) {
  if (replay_) return;
  const auto is_here = [&](const Counter& counter) { return sweep_.model()[counter.site].graph == graph; };
  for (const Counter& counter : counters_)
    if (is_here(counter)) try_ordinary(counter);
  std::erase_if(counters_, is_here);
}

}  // namespace sw
