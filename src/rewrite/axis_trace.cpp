#include "rewrite/axis_trace.h"

#include <algorithm>
#include <utility>

#include "analysis/inputs.h"
#include "analysis/sweep.h"
#include "rewrite/frozen_operands.h"

namespace sw {
namespace {

std::string describe(const Factors& factors) {
  return format("[{}]", join(factors, ", ", [](const Exprs& axis) { return join(axis, " x "); }));
}

class Tracer {
 public:
  Tracer(const Model& model, const OpTable& table, const Premises& premises, const Choices& choices, AxisTrace& trace)
      : model_(model),
        table_(table),
        choices_(choices),
        trace_(trace),
        facts_(trace.facts),
        sweep_(model, table, premises, facts_),
        current_(facts_),
        match_(make_matcher(model, current_)),
        freed_(model, facts_),
        operands_(model, table, current_, *match_, freed_) {}

  void run() {
    const Graph& main = model_[model_.main];
    for (const ValueId value : main.initializers)
      if (facts_[value].dtype == DType::Unknown) facts_.tensors[value] = Tensor::of(*model_[value].initializer);
    NodeId at;
    try {
      for (const NodeId node : main.nodes) visit(at = node);
      for (const ValueId output : main.outputs) {
        at = model_[output].producer;
        deliver(output);
      }
    } catch (Frozen& frozen) {
      trace_.failure = Remark{frozen.node, std::move(frozen.why)};
    } catch (const Overflow&) {
      trace_.failure = Remark{at, "has a size that does not fit in 64 bits"};
    } catch (const DivisionByZero&) {
      trace_.failure = Remark{at, "has a size that divides by zero at the exported sizes"};
    }
  }

 private:
  bool is(NodeId node, Trait trait) const {
    const OpDef* def = table_.find(model_, node);
    return def && def->is(trait);
  }

  bool varies(ValueId value) const {
    return value && facts_[value].ranked() &&
           std::ranges::any_of(facts_[value].sizes(), [&](Expr size) { return freed_.varies(size); });
  }

  Factors factors_of(ValueId value) const {
    if (const auto found = merged_.find(value); found != merged_.end()) return found->second;
    Factors factors;
    for (const Expr size : facts_[value].sizes()) factors.push_back({size});
    return factors;
  }

  void record(ValueId value, Factors factors) {
    if (std::ranges::any_of(factors, [](const Exprs& axis) { return axis.size() > 1; }))
      merged_[value] = std::move(factors);
  }

  /// The factor of an axis that was exported at size 1, if it has one.
  std::optional<Expr> unseen_factor(const Exprs& axis) const {
    const auto found = std::ranges::find_if(axis, [&](Expr e) { return freed_.varies(e) && freed_.frozen(e) == 1; });
    return found == axis.end() ? std::nullopt : std::optional(*found);
  }

  void visit(NodeId node) {
    const size_t requirements = facts_.requirements.size();
    const size_t findings = facts_.findings.size();
    if (is_varying_reshape(node)) {
      visit_reshape(node);
    } else {
      visit_repaired(node, operands_.repairs(node));
      check_sizes(node, requirements, findings);
      follow(node);
    }
    check_sizes(node, requirements, findings);
  }

  bool is_varying_reshape(NodeId node) const {
    return match_->form(node) == Form::Reshape && model_[node].inputs.size() == 2 && varies(model_[node].inputs[0]);
  }

  /// Runs a node's rule on the inputs that the repairs would give it.
  void visit_repaired(NodeId node, const std::vector<InputRepair>& repairs) {
    std::vector<std::pair<ValueId, Tensor>> saved;
    for (const InputRepair& repair : repairs) {
      const ValueId value = model_[node].inputs[repair.use.index];
      Tensor& fact = facts_.tensors[value];
      Tensor repaired = repair.kind == InputRepair::Kind::Stretch ? Tensor(fact.dtype, repair.sizes)
                                                                  : Tensor::vector(fact.dtype, repair.sizes);
      saved.emplace_back(value, std::exchange(fact, std::move(repaired)));
      trace_.repairs.push_back(repair);
    }
    sweep_.visit(node);
    for (auto entry = saved.rbegin(); entry != saved.rend(); ++entry)
      facts_.tensors[entry->first] = std::move(entry->second);
  }

  /// A Reshape's target, with each 0 that copies a size replaced by that size.
  Exprs stated_target(NodeId node) const {
    const Tensor& data = facts_[model_[node].inputs[0]];
    const Tensor& target = facts_[model_[node].inputs[1]];
    if (!target.has_values()) throw Frozen{node, "has a target that is not known before the model runs"};
    Exprs entries(target.values.begin(), target.values.end());
    for (int axis = 0; axis < std::min<int64_t>(data.rank(), std::ssize(entries)); ++axis)
      if (entries[axis] == 0 && match_->zero(node) == Zero::CopiesSize) entries[axis] = data.size(axis);
    return entries;
  }

  std::vector<Factors> reshapings(NodeId node, const Exprs& target) const {
    const ValueId data = model_[node].inputs[0];
    Shape exported;
    for (const Expr entry : target) exported.push_back(freed_.frozen(entry));
    if (const auto inferred = std::ranges::find(exported, -1); inferred != exported.end() && product(exported) != 0)
      *inferred = exact_quotient(freed_.frozen(facts_[data].count()), -product(exported)).value_or(0);
    return placements(freed_, factors_of(data), exported, target);
  }

  /// Whether a target is computed from every freed size of the tensor that it reshapes.
  bool follows_sizes(NodeId node, const Exprs& target) const {
    const Expr count = facts_[model_[node].inputs[0]].count();
    return std::ranges::all_of(count.symbols(), [&](SymbolId symbol) {
      return !freed_.exported().contains(symbol) ||
             std::ranges::any_of(target, [&](Expr e) { return e.mentions(symbol); });
    });
  }

  static bool gives(const Exprs& target, const Shape& shape) {
    return std::ranges::equal(target, shape, [](Expr entry, Expr size) { return entry == -1 || entry == size; });
  }

  void visit_reshape(NodeId node) {
    const ValueId data = model_[node].inputs[0];
    const Exprs target = stated_target(node);
    const std::vector<Factors> found = reshapings(node, target);
    if (found.empty() && follows_sizes(node, target)) return sweep_.visit(node);
    if (found.empty())
      throw Frozen{node, format("cuts {} into {}, which leaves no one axis for what is to vary",
                                describe(factors_of(data)), to_string(target))};
    if (found.size() > 1) {
      Fork& fork = trace_.forks.emplace_back(Fork{node, {}});
      for (const Factors& factors : found) fork.shapes.push_back(describe(factors));
    }
    const auto choice = choices_.find(node);
    const Factors& factors = found[choice == choices_.end() ? 0 : std::min(choice->second, found.size() - 1)];
    const Shape shape = shape_of(factors);
    if (!gives(target, shape)) trace_.repairs.push_back({InputRepair::Kind::Target, {node, 1}, shape});
    sweep_.visit(node, [&](Op& op) { return Tensors{op.input(0).reshaped(shape)}; });
    record(model_[node].outputs[0], factors);
  }

  /// Fails if the node's rule found that it cannot run, or that it holds a freed size down to the exported one.
  void check_sizes(NodeId node, size_t requirements, size_t findings) const {
    for (size_t i = findings; i < facts_.findings.size(); ++i)
      if (facts_.findings[i].severity == Severity::Error) throw Frozen{node, "fails: " + facts_.findings[i].message};
    if (facts_.requirements.size() == requirements) return;
    for (const auto& [symbol, exported] : freed_.exported()) {
      const Bounds declared = facts_.scope.symbol(symbol).declared;
      const Bounds left = facts_.scope.bounds(facts_.scope.expr(symbol));
      const bool is_capped = left.upper() <= exported && declared.upper() > exported;
      const Requirement& last = facts_.requirements.back();
      if (is_capped || (left.constant() && !declared.constant()))
        throw Frozen{node, format("needs {} ({}), and no constant that could be repaired is the cause", last.condition,
                                  last.reason)};
    }
  }

  /// Carries merged axes over a node that has been analysed, and checks what it does along the freed ones.
  void follow(NodeId id) {
    const Node& node = model_[id];
    for (const GraphId subgraph : node.subgraphs())
      for (const NodeId inner : model_[subgraph].nodes) follow_nested(inner);
    if (is(id, Trait::ShapeQuery)) return;
    for (size_t index = 0; index < node.inputs.size(); ++index) {
      if (!varies(node.inputs[index])) continue;
      const auto is_lost = [&](ValueId v) { return v && facts_[v].reached && !facts_[v].ranked(); };
      if (std::ranges::any_of(node.outputs, is_lost)) throw Frozen{id, "gives a result whose axes cannot be followed"};
      if (index == 0 && is(id, Trait::View) && node.outputs.size() == 1) return follow_view(id);
      const Factors factors = factors_of(node.inputs[index]);
      for (int axis = 0; axis < std::ssize(factors); ++axis)
        if (freed_.varies(product(factors[axis]))) follow_axis(id, {index, axis}, factors[axis]);
    }
  }

  void follow_nested(NodeId node) {
    if (!is_varying_reshape(node)) return follow(node);
    const Exprs target = stated_target(node);
    const std::vector<Factors> found = reshapings(node, target);
    if (found.empty() ? !follows_sizes(node, target) : found.size() > 1 || !gives(target, shape_of(found[0])))
      throw Frozen{node, "has a frozen target inside a subgraph, where none is repaired"};
    if (!found.empty()) record(model_[node].outputs[0], found[0]);
  }

  void follow_view(NodeId node) {
    const ValueId result = model_[node].outputs[0];
    if (!facts_[result].ranked()) return;
    const Shape& shape = facts_[result].sizes();
    Shape exported;
    for (const Expr size : shape) exported.push_back(freed_.frozen(size));
    const std::vector<Factors> found = placements(freed_, factors_of(model_[node].inputs[0]), exported, shape);
    if (!found.empty()) record(result, found[0]);
  }

  int64_t axes_of_size(ValueId value, Expr size) const {
    if (!value || !facts_[value].ranked()) return 0;
    return std::ranges::count_if(facts_[value].sizes(),
                                 [&](Expr other) { return facts_.scope.provably_equal(other, size); });
  }

  void follow_axis(NodeId id, InputAxis at, const Exprs& factors) {
    const Node& node = model_[id];
    const Expr size = product(factors);
    int64_t most = 0;
    for (const ValueId output : node.outputs) most = std::max(most, axes_of_size(output, size));
    // The nodes of a subgraph have answered for themselves, but know nothing of merged axes.
    const bool mixes =
        node.subgraphs().empty() ? !is(id, Trait::Elementwise) && match_->mixes_along(id, at) : factors.size() > 1;
    if (most != 1 || mixes) {
      if (const std::optional<Expr> unseen = unseen_factor(factors))
        throw Frozen{id, format("would combine or drop elements along {}, which was 1 in the export", *unseen)};
      for (const Expr factor : factors)
        if (freed_.varies(factor)) check_indices(id, factor);
      check_growth(id, size);
    }
    if (factors.size() > 1)
      for (const ValueId output : node.outputs)
        if (axes_of_size(output, size) > 0) inherit(id, output, factors);
  }

  /// Indices that were listed for the exported size would miss whatever lies beyond it.
  void check_indices(NodeId node, Expr factor) const {
    if (match_->form(node) != Form::Other || match_->sizes_input(node)) return;
    for (const ValueId input : model_[node].inputs) {
      if (!input || varies(input) || !facts_[input].ranked()) continue;
      const bool is_index = facts_[input].dtype == DType::Int32 || facts_[input].dtype == DType::Int64;
      if (is_index && freed_.frozen(factor) != 0 && exact_quotient(facts_[input].count(), freed_.frozen(factor)))
        throw Frozen{node, format("indexes {} by {}, which has entries for the exported size only", factor,
                                  quote(model_[input].name))};
    }
  }

  /// A slice up to the exported size would drop whatever lies beyond it.
  void check_growth(NodeId node, Expr size) const {
    const std::optional<int64_t> exported = freed_.frozen(size).constant();
    if (match_->form(node) != Form::Slice || !exported || facts_.scope.bounds(size).upper() <= *exported) return;
    for (const Expr left : facts_[model_[node].outputs[0]].sizes())
      if (freed_.varies(left) && freed_.frozen(left) == *exported && facts_.scope.bounds(left).upper() <= *exported)
        throw Frozen{node, format("ends at {}, the exported size of {}", *exported, size)};
  }

  void inherit(NodeId node, ValueId output, const Exprs& factors) {
    Factors all = factors_of(output);
    for (Exprs& axis : all) {
      if (!facts_.scope.provably_equal(product(axis), product(factors))) continue;
      if (axis.size() > 1 && axis != factors)
        throw Frozen{node, format("would pair an axis of {} with one of {}", join(axis, " x "), join(factors, " x "))};
      axis = factors;
    }
    record(output, std::move(all));
  }

  void deliver(ValueId output) {
    if (!facts_[output].ranked()) return;
    const Factors factors = factors_of(output);
    Expr before = 1;
    for (const Exprs& axis : factors) {
      // Merged into the outermost place, the items still follow one another whole.
      if (const std::optional<Expr> unseen = unseen_factor(axis);
          unseen && axis.size() > 1 && (*unseen != axis[0] || before != 1))
        throw Frozen{model_[output].producer, format("gives the output {}, in which the items along {} are interleaved",
                                                     describe(factors), *unseen)};
      before *= product(axis);
    }
    trace_.outputs += describe(factors);
  }

  const Model& model_;
  const OpTable& table_;
  const Choices& choices_;
  AxisTrace& trace_;
  Facts& facts_;
  Sweep sweep_;
  CurrentFacts current_;
  std::unique_ptr<Matcher> match_;
  FreedSizes freed_;
  FrozenOperands operands_;
  HashMap<ValueId, Factors> merged_;  ///< For the values that have an axis of several factors.
};

}  // namespace

AxisTrace trace_axes(const Model& model, const OpTable& table, const Premises& premises, const Choices& choices) {
  AxisTrace trace;
  bind_inputs(model, premises, trace.facts);
  Tracer(model, table, premises, choices, trace).run();
  return trace;
}

}  // namespace sw
