#include "rewrite/generalize/generalize.h"

#include <algorithm>
#include <map>

#include "analysis/analyse.h"
#include "analysis/codes.h"
#include "analysis/inputs/stored_conditions.h"
#include "ops/frontend.h"
#include "rewrite/generalize/axis_follower.h"
#include "rewrite/simplify/interface.h"
#include "rewrite/simplify/passes.h"
#include "rewrite/simplify/targets.h"
#include "rewrite/size_builder.h"
#include "support/error.h"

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
  const std::vector<NodeId>& order = model[model.main].nodes;
  for (auto id = order.rbegin(); id != order.rend(); ++id) {
    if (!found[id->index()]) continue;
    std::vector<ValueId> read = model.captures(*id);
    read.insert(read.end(), model[*id].inputs.begin(), model[*id].inputs.end());
    for (const ValueId value : read)
      if (value && model[value].producer) found[model[value].producer.index()] = true;
  }
  return found;
}

/// Looks for choices under which the trace reaches the outputs.
class ChoiceSearch {
 public:
  ChoiceSearch(const Model& model, const OpTable& table, const Premises& premises)
      : model_(model), table_(table), premises_(premises) {}

  /// Keeps the choices of the first `settled` forks. If none works, gives the trace that got furthest.
  AxisTrace solve(Choices& choices, size_t settled) {
    AxisTrace best = trace(choices);
    bool has_next = best.failure && advance(best, choices, settled);
    for (size_t tries = 0; has_next && tries < kSpareTraces + best.forks.size() && visits_ < kMaxVisits; ++tries) {
      AxisTrace next = trace(choices);
      has_next = next.failure && advance(next, choices, settled);
      if (!next.failure || next.failure->node > best.failure->node) best = std::move(next);
    }
    return best;
  }

  /// A fork at which another choice also works, and puts the outputs' elements in other places.
  std::optional<Remark> ambiguity(const AxisTrace& solution, const Choices& taken) {
    Choices before;
    for (size_t i = 0; i < solution.forks.size(); ++i) {
      const Fork& fork = solution.forks[i];
      const size_t chosen = taken.contains(fork.node) ? taken.at(fork.node) : 0;
      for (size_t other = chosen + 1; other < fork.shapes.size() && visits_ < kMaxVisits; ++other) {
        Choices choices = before;
        choices[fork.node] = other;
        if (const AxisTrace rival = solve(choices, i + 1); !rival.failure && rival.outputs != solution.outputs)
          return Remark{fork.node, format("could give {} or {}, and nothing in the model tells which is meant",
                                          fork.shapes[chosen], fork.shapes[other])};
      }
      before[fork.node] = chosen;
    }
    return std::nullopt;
  }

 private:
  AxisTrace trace(const Choices& choices) {
    visits_ += std::ssize(model_.nodes);
    return trace_axes(model_, table_, premises_, choices);
  }

  /// Takes the next choice at the last fork that leads to the failure and has one left.
  bool advance(const AxisTrace& failed, Choices& choices, size_t settled) const {
    const std::vector<bool> leads_there = ancestors(model_, failed.failure->node);
    for (size_t i = failed.forks.size(); i-- > settled;) {
      const Fork& fork = failed.forks[i];
      if (!leads_there[fork.node.index()]) continue;
      if (++choices[fork.node] < fork.shapes.size()) return true;
      choices.erase(fork.node);
    }
    return false;
  }

  const Model& model_;
  const OpTable& table_;
  const Premises& premises_;
  int64_t visits_ = 0;
};

class Repairer {
 public:
  Repairer(Model& model, const OpTable& table, const Facts& facts)
      : w_(model, table, facts), sizes_(*w_.build, w_.facts) {
    for (const auto& [input, given] : facts.given) sizes_.offer(input, given);
  }

  /// Absent if the model's opset has no nodes for it.
  std::optional<RepairedConstant> apply(const InputRepair& repair) {
    const auto [node, index] = repair.use;
    const ValueId old = w_.input(node, index);
    const Tensor& fact = w_.facts[old];
    w_.focus(node);
    Exprs after = repair.sizes;
    if (repair.kind == InputRepair::Kind::Target)
      after = plainest_target(w_.facts.scope(), w_.facts[w_.input(node)].shape, after, w_.match->zero(node))
                  .value_or(after);
    for (size_t i = 0; i < w_.model[node].inputs.size(); ++i)
      if (i != index) sizes_.offer(w_.input(node, i));

    const bool stretches = repair.kind == InputRepair::Kind::Stretch;
    const ValueId repaired = stretches ? stretch(old, after) : sizes_.vector(after);
    if (!repaired) return std::nullopt;
    w_.rewriter.set_input(node, index, repaired);
    const std::string prefix = stretches ? "shape " : "";
    return RepairedConstant{
        std::string(w_.model[node].op), std::string(w_.model.label(node)), std::string(w_.model[old].name),
        prefix + to_string(stretches ? fact.sizes() : Exprs(fact.values.begin(), fact.values.end())),
        prefix + to_string(after)};
  }

  void commit() {
    w_.rewriter.erase_orphans();
    w_.rewriter.commit();
  }

 private:
  /// Keeps one slice on each axis that changes, and repeats that.
  ValueId stretch(ValueId value, const Shape& shape) {
    const Tensor& fact = w_.facts[value];
    std::vector<AxisSlice> slices;
    Exprs repeats(shape.size(), 1);
    for (int axis = 0; axis < fact.rank(); ++axis) {
      if (fact.size(axis) == shape[axis]) continue;
      if (fact.size(axis) != 1) slices.push_back({axis, 0, 1});
      repeats[axis] = shape[axis];
    }
    if (!slices.empty()) value = w_.build->slice(value, slices);
    return as_numbers(repeats) ? value : w_.build->expand(value, sizes_.vector(repeats));
  }

  Workspace w_;
  SizeBuilder sizes_;
};

void inline_functions(Model& model, const OpTable& table) {
  if (model.functions.empty()) return;
  const Facts facts = analyse(model, table, {});
  Workspace w(model, table, facts);
  inline_calls(w);
  w.rewriter.commit();
}

}  // namespace

Generalized generalize(const Model& original, const OpTable& table, const Premises& premises) {
  if (!frontend_of(original).can_generalize) throw JobError("only ONNX models can be generalized");
  Generalized result{.model = std::make_shared<Model>(original)};
  Model& model = *result.model;
  erase_stored_conditions(model);
  forget_declared_sizes(model);
  inline_functions(model, table);
  const auto refuse = [&](const Remark& why) {
    result.repairs.clear();
    result.refusal = {Severity::Error, Code::NotGeneralized, why.node, "it " + why.text};
    return result;
  };

  ChoiceSearch search(model, table, premises);
  Choices choices;
  const AxisTrace trace = search.solve(choices, 0);
  if (const std::optional<Remark> why = trace.failure ? trace.failure : search.ambiguity(trace, choices))
    return refuse(*why);

  const auto repaired = std::make_shared<Model>(model);
  Repairer repairer(*repaired, table, trace.facts);
  for (const InputRepair& repair : trace.repairs) {
    std::optional<RepairedConstant> done = repairer.apply(repair);
    if (!done)
      return refuse(
          {repair.use.node, format("needs the sizes {}, which this opset cannot compute", to_string(repair.sizes))});
    result.repairs.push_back(std::move(*done));
  }
  repairer.commit();
  release_declared_inputs(*repaired, trace.facts);
  result.model = repaired;
  return result;
}

}  // namespace sw
