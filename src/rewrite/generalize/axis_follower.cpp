#include "rewrite/generalize/axis_follower.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "analysis/inputs/inputs.h"
#include "analysis/sweep.h"
#include "rewrite/generalize/frozen_operands.h"

namespace sw {
namespace {

std::string describe(const AxisFactors& factors) {
  return format("[{}]", join(factors, ", ", [](const Exprs& axis) { return join(axis, " x "); }));
}

class AxisFollower {
 public:
  AxisFollower(const Model& model, const OpTable& table, const Premises& premises, const Choices& choices,
               AxisTrace& trace)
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

  AxisFactors factors_of(ValueId value) const {
    if (const auto found = merged_.find(value); found != merged_.end()) return found->second;
    AxisFactors factors;
    for (const Expr size : facts_[value].sizes()) factors.push_back({size});
    return factors;
  }

  void record(ValueId value, AxisFactors factors) {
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
      with_repairs(node, operands_.repairs(node), [&] {
        sweep_.visit(node);
        check_sizes(node, requirements, findings);
        follow(node);
      });
    }
    check_sizes(node, requirements, findings);
  }

  bool is_varying_reshape(NodeId node) const {
    return match_->form(node) == Form::Reshape && model_[node].inputs.size() == 2 && varies(model_[node].inputs[0]);
  }

  /// Runs `body` while a node's inputs have the facts that the repairs would give them.
  void with_repairs(NodeId node, const std::vector<InputRepair>& repairs, FunctionRef<void()> body) {
    std::vector<std::pair<ValueId, Tensor>> saved;
    for (const InputRepair& repair : repairs) {
      const ValueId value = model_[node].inputs[repair.use.index];
      Tensor& fact = facts_.tensors[value];
      Tensor repaired = repair.kind == InputRepair::Kind::Stretch ? Tensor(fact.dtype, repair.sizes)
                                                                  : Tensor::vector(fact.dtype, repair.sizes);
      saved.emplace_back(value, std::exchange(fact, std::move(repaired)));
      trace_.repairs.push_back(repair);
    }
    body();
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

  std::vector<AxisFactors> reshapings(NodeId node, const Exprs& target) const {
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
    const std::vector<AxisFactors> found = reshapings(node, target);
    if (found.empty() && follows_sizes(node, target)) return sweep_.visit(node);
    if (found.empty())
      throw Frozen{node, format("cuts {} into {}, which leaves no one axis for what is to vary",
                                describe(factors_of(data)), to_string(target))};
    if (found.size() > 1) {
      Fork& fork = trace_.forks.emplace_back(Fork{node, {}});
      for (const AxisFactors& factors : found) fork.shapes.push_back(describe(factors));
    }
    const auto choice = choices_.find(node);
    const AxisFactors& factors = found[choice == choices_.end() ? 0 : std::min(choice->second, found.size() - 1)];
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
    const NodeView view(model_, id, facts_);
    for (int index = 0; index < view.input_count(); ++index) {
      if (!varies(node.inputs[index])) continue;
      const auto is_lost = [&](ValueId v) { return v && facts_[v].reached && !facts_[v].ranked(); };
      if (std::ranges::any_of(node.outputs, is_lost)) throw Frozen{id, "gives a result whose axes cannot be followed"};
      if (index == 0 && is(id, Trait::View) && node.outputs.size() == 1) return follow_view(id);
      const AxisFactors factors = factors_of(node.inputs[index]);
      for (int axis = 0; axis < std::ssize(factors); ++axis)
        if (freed_.varies(product(factors[axis]))) follow_axis(id, view, {index, axis}, factors[axis]);
    }
  }

  void follow_nested(NodeId node) {
    if (!is_varying_reshape(node)) return follow(node);
    const Exprs target = stated_target(node);
    const std::vector<AxisFactors> found = reshapings(node, target);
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
    const std::vector<AxisFactors> found = placements(freed_, factors_of(model_[node].inputs[0]), exported, shape);
    if (!found.empty()) record(result, found[0]);
  }

  /// How many axes of a value grow with a factor. Two would pair each item with every other.
  int64_t axes_with(ValueId value, Expr factor) const {
    return std::ranges::count_if(facts_[value].sizes(),
                                 [&](Expr size) { return exact_quotient(size, factor).has_value(); });
  }

  void follow_axis(NodeId id, const NodeView& view, InputAxis at, const Exprs& factors) {
    const OpDef* def = table_.find(model_, id);
    const Expr size = product(factors);
    const std::optional<Expr> unseen = unseen_factor(factors);
    for (int port = 0; port < view.output_count(); ++port) {
      if (!view.has_output(port) || !view.output(port).reached) continue;
      const ValueId output = model_[id].outputs[port];
      const AxisUse use = axis_use(def, view, at, port);
      if (use.how == Along::Ignores) continue;
      if (use.how == Along::Unknown) {
        follow_into_subgraphs(id, factors);
        continue;
      }
      const bool has_place = use.to >= 0 && *use.to < view.output(port).rank();
      const bool keeps_size = has_place && facts_.scope.provably_equal(view.output(port).size(*use.to), size);
      if (unseen && !(use.is_kept() && keeps_size && axes_with(output, *unseen) == 1))
        throw Frozen{id, format("would combine or drop elements along {}, which was 1 in the export", *unseen)};
      if (!use.is_kept()) check_positions(id, at, size);
      if (keeps_size && factors.size() > 1) inherit(id, output, *use.to, factors);
    }
  }

  /// The nodes of a subgraph have answered for themselves, but know nothing of merged axes.
  void follow_into_subgraphs(NodeId node, const Exprs& factors) const {
    if (model_[node].subgraphs().empty() || factors.size() > 1)
      throw Frozen{node, format("works along {} in a way that cannot be followed", join(factors, " x "))};
  }

  /// Whether a position, counted from the start or if negative from the end, could have been computed from the size:
  /// it lies in the far half of the axis, or a whole number of items in. Position 19 of 20 is the last as much as
  /// it is the twentieth.
  bool may_follow_size(Expr position, Expr size) const {
    const std::optional<int64_t> exported = freed_.frozen(size).constant();
    if (!position.is_constant() || position == 0 || position == -1 || AxisSlice::is_open(position)) return false;
    const int64_t distance = std::abs(position.offset());
    if (exported && distance > *exported) return false;
    const auto counts_items = [&](SymbolId symbol) {
      const auto found = freed_.exported().find(symbol);
      return found != freed_.exported().end() && found->second > 0 && distance % found->second == 0;
    };
    return (exported && 2 * distance >= *exported) || std::ranges::any_of(size.symbols(), counts_items);
  }

  /// Fails where a node that does not keep a freed axis was given positions or a size for the exported one.
  void check_positions(NodeId node, InputAxis at, Expr size) const {
    const auto check = [&](Expr position) {
      if (may_follow_size(position, size))
        throw Frozen{node, format("has the position {} on an axis of {}, which was {} in the export, and nothing tells "
                                  "whether it is to move with the size",
                                  position, size, freed_.frozen(size))};
    };
    if (at.input != 0) return;
    if (match_->form(node) == Form::Slice) {
      const std::optional<std::vector<AxisSlice>> slices = match_->slices(node);
      if (!slices) throw Frozen{node, format("cuts {} at positions that are not known", size)};
      for (const AxisSlice& slice : *slices)
        if (slice.axis == at.axis) std::ranges::for_each(std::array{slice.start, slice.end}, check);
    }
    if (const std::optional<size_t> index = match_->indices_input(node)) {
      const ValueId indices = model_[node].inputs[*index];
      const Tensor& fact = facts_[indices];
      if (fact.has_values())
        std::ranges::for_each(fact.values, check);
      else if (!fact.from_data && !varies(indices))
        throw Frozen{node, format("indexes {} by {}, which has entries for the exported size only", size,
                                  quote(model_[indices].name))};
    }
    if (match_->sizes_input(node) && !freed_.varies(facts_[model_[node].outputs[0]].size(at.axis)))
      throw Frozen{node, format("resizes {} to a fixed size, and nothing tells whether that is to follow it", size)};
  }

  void inherit(NodeId node, ValueId output, int axis, const Exprs& factors) {
    AxisFactors all = factors_of(output);
    if (all[axis].size() > 1 && all[axis] != factors)
      throw Frozen{node,
                   format("would pair an axis of {} with one of {}", join(all[axis], " x "), join(factors, " x "))};
    all[axis] = factors;
    record(output, std::move(all));
  }

  void deliver(ValueId output) {
    if (!facts_[output].ranked()) return;
    const AxisFactors factors = factors_of(output);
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
  HashMap<ValueId, AxisFactors> merged_;  ///< For the values that have an axis of several factors.
};

}  // namespace

AxisTrace trace_axes(const Model& model, const OpTable& table, const Premises& premises, const Choices& choices) {
  AxisTrace trace;
  bind_inputs(model, premises, trace.facts);
  AxisFollower(model, table, premises, choices, trace).run();
  return trace;
}

}  // namespace sw
