#include "rewrite/generalize/search.h"

#include <algorithm>
#include <utility>

namespace sw {
namespace {

/// The nodes that all traces together may visit: a few seconds' worth.
constexpr int64_t kMaxVisits = 4'000'000;
/// The traces of one search, beyond one for each fork. A wrong choice shows within a few forks.
constexpr size_t kSpareTraces = 32;

std::vector<bool> ancestors(const Model& model, NodeId node) {
  std::vector<bool> found(model.nodes.size());
  while (model[model[node].graph].owner) node = model[model[node].graph].owner;
  found[node.index()] = true;
  const SmallVector<NodeId>& order = model[model.main].nodes;
  for (auto id = order.rbegin(); id != order.rend(); ++id) {
    if (!found[id->index()]) continue;
    std::vector<ValueId> read = model.captures(*id);
    read.insert(read.end(), model[*id].inputs.begin(), model[*id].inputs.end());
    for (const ValueId value : read)
      if (value && model[value].producer) found[model[value].producer.index()] = true;
  }
  return found;
}

/// How far a failed trace got.
std::pair<bool, NodeId> progress(const AxisTrace& trace) { return {trace.reached_outputs, trace.failure->node}; }

/// Looks for choices under which the trace reaches the outputs.
class ChoiceSearch {
 public:
  explicit ChoiceSearch(const TraceSubject& subject) : subject_(subject) {}

  AxisTrace run() {
    Choices choices;
    AxisTrace solution = solve(choices, 0);
    Choices before;
    for (size_t i = 0; !solution.failure && i < solution.forks.size(); ++i) {
      weigh_rivals(solution, choices, before, i);
      const NodeId node = solution.forks[i].node;
      before[node] = choices.contains(node) ? choices.at(node) : 0;
    }
    return solution;
  }

 private:
  /// Keeps the choices of the first `settled` forks. If none works, gives the trace that got furthest.
  AxisTrace solve(Choices& choices, size_t settled) {
    AxisTrace best = trace(choices);
    bool has_next = best.failure && advance(best, choices, settled);
    for (size_t tries = 0; has_next && tries < kSpareTraces + best.forks.size() && visits_ < kMaxVisits; ++tries) {
      AxisTrace next = trace(choices);
      has_next = next.failure && advance(next, choices, settled);
      if (!next.failure || progress(next) > progress(best)) best = std::move(next);
    }
    return best;
  }

  /// Fails the solution if another choice at a fork also works, and puts the outputs' elements in other places.
  void weigh_rivals(AxisTrace& solution, Choices& taken, const Choices& before, size_t index) {
    const ReshapeFork fork = solution.forks[index];
    const std::optional<size_t> pick = subject_.picks.of(fork.node);
    const size_t chosen = taken.contains(fork.node) ? taken.at(fork.node) : 0;
    for (size_t other = chosen + 1; pick != 0 && other < fork.shapes.size() && visits_ < kMaxVisits; ++other) {
      Choices choices = before;
      choices[fork.node] = other;
      AxisTrace rival = solve(choices, index + 1);
      if (rival.failure || rival.outputs == solution.outputs) continue;
      if (!pick && has_batch_first(solution) && !has_batch_first(rival)) continue;
      if (pick == 1 || (has_batch_first(rival) && !has_batch_first(solution))) {
        solution = std::move(rival);
        taken = std::move(choices);
      } else {
        solution.failure = Frozen{{fork.node,
                                   "could give two shapes, and nothing in the model tells which is meant",
                                   {fork.shapes[chosen], fork.shapes[other]}},
                                  fork.unseen};
      }
      return;
    }
  }

  /// Where callers resize inputs, they expect the items on axis 0 of every output, and `check` holds a model to that.
  bool has_batch_first(const AxisTrace& trace) const {
    const Model& model = subject_.model;
    const FreedSizes freed(trace.facts, subject_.freed);
    const auto starts_with_batch = [&](ValueId output) {
      const Tensor& fact = trace.facts[output];
      const std::optional<SymbolId> first = fact.ranked() && fact.rank() > 0 ? fact.size(0).symbol() : std::nullopt;
      return first && freed.is_leading(*first);
    };
    return model.dialect->inputs_can_be_resized && std::ranges::all_of(model[model.main].outputs, starts_with_batch);
  }

  AxisTrace trace(const Choices& choices) {
    AxisTrace result = trace_axes(subject_, choices);
    visits_ += std::ssize(subject_.model.nodes);
    return result;
  }

  /// Takes the next choice at the last fork that leads to the failure and has one left.
  bool advance(const AxisTrace& failed, Choices& choices, size_t settled) const {
    if (!failed.failure->node || failed.forks.size() <= settled) return false;
    const std::vector<bool> leads_there = ancestors(subject_.model, failed.failure->node);
    for (size_t i = failed.forks.size(); i-- > settled;) {
      const ReshapeFork& fork = failed.forks[i];
      if (!leads_there[fork.node.index()]) continue;
      if (++choices[fork.node] < fork.shapes.size()) return true;
      choices.erase(fork.node);
    }
    return false;
  }

  const TraceSubject& subject_;
  int64_t visits_ = 0;
};

AxisTrace search_choices(TraceSubject subject) {
  AxisTrace trace = ChoiceSearch(subject).run();
  const auto is_to_blame = [&](const auto& symbol) {
    return symbol.second == 1 && trace.failure->size.mentions(symbol.first);
  };
  if (!trace.failure || !trace.failure->readings.empty() || std::ranges::none_of(subject.freed, is_to_blame))
    return trace;
  subject.may_move_items = true;
  AxisTrace with_moves = ChoiceSearch(subject).run();
  const bool is_better = !with_moves.failure || (with_moves.reached_outputs && !trace.reached_outputs);
  return is_better ? std::move(with_moves) : std::move(trace);
}

/// The symbols to give up after a failure. The batch goes last, since it is the likeliest to be free of the trouble.
std::vector<SymbolId> to_hold(const AxisTrace& failed, const ExportedSizes& exported) {
  const FreedSizes freed(failed.facts, exported);
  const auto is_blamed = [&](SymbolId s) { return failed.failure->size.mentions(s); };
  const auto is_inner = [&](SymbolId s) { return !freed.is_leading(s); };
  const auto those = [&](FunctionRef<bool(SymbolId)> test) {
    std::vector<SymbolId> found;
    for (const auto& [symbol, number] : exported)
      if (test(symbol)) found.push_back(symbol);
    return found;
  };
  const bool has_blame = freed.varies(failed.failure->size);
  std::vector<SymbolId> found = those([&](SymbolId s) { return is_inner(s) && (is_blamed(s) || !has_blame); });
  // Two sizes that were both 1 cannot be told apart, so one may have been taken for the other.
  if (found.empty()) found = those([&](SymbolId s) { return is_inner(s) && exported.at(s) == 1; });
  return found.empty() ? those([&](SymbolId s) { return is_blamed(s) || !has_blame; }) : found;
}

}  // namespace

Solution find_repairs(TraceSubject subject) {
  std::vector<std::pair<SymbolId, Hindrance>> reasons;
  std::optional<AxisTrace> first;
  while (!subject.freed.empty()) {
    AxisTrace trace = search_choices(subject);
    if (!trace.failure) {
      Solution solution{std::move(trace)};
      for (const auto& [symbol, obstacle] : reasons)
        solution.held.push_back({obstacle, eq(solution.trace.facts.scope.expr(symbol), subject.held.at(symbol))});
      return solution;
    }
    for (const SymbolId symbol : to_hold(trace, subject.freed)) {
      subject.held.insert(subject.freed.extract(symbol));
      reasons.emplace_back(symbol, *trace.failure);
    }
    if (!first) first = std::move(trace);
  }
  return {std::move(first.value())};
}

}  // namespace sw
