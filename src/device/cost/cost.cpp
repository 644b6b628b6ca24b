#include "device/cost/cost.h"

#include <algorithm>
#include <array>

#include "device/cost/dataflow_runs.h"
#include "device/cost/node_counts.h"
#include "device/cost/parameters.h"
#include "device/cost/repetition.h"
#include "device/memory/instances.h"
#include "graph/functions.h"
#include "graph/per_operator.h"
#include "support/error.h"

namespace sw {
namespace {

/// The counts that grow with the number of runs.
constexpr std::array kPerRun = {&Counts::macs, &Counts::other, &Counts::bytes_read, &Counts::bytes_written};

class CostCounter {
 public:
  explicit CostCounter(SharedAnalysis analysis)
      : model_(*analysis->model),
        facts_(analysis->facts),
        functions_(model_),
        counter_(*analysis),
        parameters_(*analysis),
        cost_{.analysis = std::move(analysis)} {}

  Cost run() {
    count_graph(model_.main);
    std::erase_if(cost_.nodes, [](const NodeCost& each) { return each.counts == Counts() && !each.multiplies; });
    std::vector<const NodeCost*> all;
    all.reserve(cost_.nodes.size());
    for (const NodeCost& each : cost_.nodes) all.push_back(&each);
    cost_.total = sum_of(all);
    cost_.parameter_bytes = parameters_.bytes();
    return std::move(cost_);
  }

 private:
  void count_graph(GraphId graph) {
    DataflowRuns dataflow(model_, facts_, graph);
    for (const NodeId node : model_[graph].nodes) {
      if (!is_reached(node)) continue;
      const size_t first = cost_.nodes.size();
      try {
        count_node(node);
        if (cost_.nodes.size() > first)
          for (Repetition* repetition : dataflow.around(node)) repeat_from(first, *repetition);
      } catch (const Uncountable& why) {
        cost_.nodes.resize(first);
        cost_.nodes.push_back({node, {.parameters = parameters_.first_read_by(node)}});
        cost_.uncounted.push_back({node, why.what()});
      }
    }
  }

  bool is_reached(NodeId id) const {
    const Node& node = model_[id];
    const auto is_computed = [&](ValueId value) { return value && facts_[value].reached; };
    return node.outputs.empty() ? std::ranges::all_of(node.inputs.span(), is_computed)
                                : std::ranges::any_of(node.outputs.span(), is_computed);
  }

  void count_node(NodeId id) {
    const Node& node = model_[id];
    const OpDef* def = entries_.of(node, [&] { return cost_.analysis->table->find(model_, id); });
    // The body of a call is the subgraph that `for_counting` added last.
    if (!def && functions_.callee(node) && !node.subgraphs().empty()) return count_graph(node.subgraphs().back());

    NodeCounts own = counter_.count(id, def);
    own.counts.parameters = parameters_.first_read_by(id);
    if (own.multiplies || own.counts != Counts()) cost_.nodes.push_back({id, own.counts, own.multiplies});
    for (const auto& [body, times] : own.bodies) {
      const size_t first = cost_.nodes.size();
      count_graph(body);
      // Of a decided branch, only the one that is taken has facts.
      Repetition repetition(facts_, id, facts_.decided.contains(id) ? 1 : times);
      repeat_from(first, repetition);
    }
  }

  void repeat_from(size_t first, Repetition& repetition) {
    for (NodeCost& each : std::span(cost_.nodes).subspan(first))
      for (const auto count : kPerRun) each.counts.*count = repetition.total(each.counts.*count);
  }

  const Model& model_;
  const Facts& facts_;
  FunctionIndex functions_;
  NodeCounter counter_;
  Parameters parameters_;
  PerOperator<const OpDef*> entries_;
  Cost cost_;
};

}  // namespace

Problem for_counting(Problem problem) {
  if (!problem.model->functions.empty())
    problem.model = std::make_shared<const Model>(with_private_functions(*problem.model));
  return problem;
}

Cost count_cost(SharedAnalysis analysis) try {
  return CostCounter(std::move(analysis)).run();
} catch (const Overflow&) {
  throw JobError("the cost of a run does not fit in 64 bits");
}

/// Layers repeat, so each distinct formula is added once.
Expr sum_of(std::span<const NodeCost* const> nodes, Expr Counts::* count) {
  Exprs distinct;
  SmallVector<int64_t> times;
  HashMap<Expr, size_t> places;
  Expr fixed = 0;
  for (const NodeCost* node : nodes) {
    const Expr e = node->counts.*count;
    if (e.is_constant()) {
      fixed += e;
      continue;
    }
    const auto [place, is_new] = places.try_emplace(e, distinct.size());
    if (is_new) {
      distinct.push_back(e);
      times.push_back(0);
    }
    ++times[place->second];
  }
  for (size_t i = 0; i < distinct.size(); ++i) distinct[i] *= times[i];
  return sum(distinct) + fixed;
}

Counts sum_of(std::span<const NodeCost* const> nodes) {
  if (nodes.size() == 1) return nodes[0]->counts;
  Counts total{.parameters = sum_of(nodes, &Counts::parameters)};
  for (const auto count : kPerRun) total.*count = sum_of(nodes, count);
  return total;
}

}  // namespace sw
