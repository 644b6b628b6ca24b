#include "rewrite/loading/load_rehearsal.h"

#include <algorithm>
#include <optional>

#include "analysis/annotate.h"
#include "analysis/precedents.h"
#include "analysis/sweep.h"
#include "graph/functions.h"
#include "graph/per_operator.h"

namespace sw {
namespace {

/// Adds to `known` the numbers that `other` has. False if they contradict each other.
bool merge_numbers(Tensor& known, const Tensor& other) {
  if (known.dtype == DType::Unknown && !known.contents) known.dtype = other.dtype;
  if (!known.ranked() && !known.contents) known.shape = other.shape;
  if (!known.ranked() || !other.ranked()) return true;
  if (known.rank() != other.rank()) return false;
  for (int axis = 0; axis < known.rank(); ++axis) {
    if (!other.size(axis).is_constant()) continue;
    if (known.size(axis).is_constant() && known.size(axis) != other.size(axis)) return false;
    (*known.shape)[axis] = other.size(axis);
  }
  return true;
}

class Rehearsal {
 public:
  Rehearsal(const Model& model, const OpTable& table, const Facts& facts, const LoadTimeInference& inference,
            const Pinned& pinned)
      : model_(model),
        facts_(facts),
        inference_(inference),
        pinned_(pinned),
        functions_(model),
        table_(inference.strict_rules(table)),
        sweep_(model, table_, premises_, seen_),
        sight_(model.values.size(), Sight::Stated) {
    seen_.tensors.grow(model.values.size());
    numbers_.resize(facts.tensors.fact_count());
  }

  std::vector<Operand> run() {
    visit(model_.main);
    return std::move(found_);
  }

 private:
  /// What inference knows of a value.
  enum class Sight : uint8_t {
    Stated,   ///< What `stated` gives.
    Derived,  ///< What `seen_` holds.
    Untold,   ///< Perhaps more than the rehearsal does.
  };

  struct Operator {
    const OpDef* def = nullptr;
    LoadTimeInference::Dispute dispute = nullptr;
  };

  void visit(GraphId graph) {
    if (has_vacuous_facts(model_, facts_, graph)) vacuous_.insert(graph);
    for (const NodeId id : model_[graph].nodes) {
      const Node& node = model_[id];
      if (may_miss_count(node) && !pinned_.nodes.contains(id)) hide({.graph = graph, .node = id}, node.inputs[0]);
      if (has_subgraphs_ && !node.subgraphs().empty()) {
        visit_subgraphs(id);
      } else if (graph != model_.main || functions_.callee(node) || is_disputed(id)) {
        rehearse(id);
      }
    }
    for (const NodeId id : unsafe_to_inline_[graph])
      if (!pinned_.nodes.contains(id)) hide({.graph = graph, .node = id}, model_[id].inputs[0]);
  }

  /// Inference can also fail by knowing too little. It is sure to know only constants, and what the file will declare.
  bool may_miss_count(const Node& node) {
    const ValueId list = inference_.counted_operand(node);
    const ValueId x = list ? node.inputs[0] : ValueId();
    if (!x || (has_facts(x) && !facts_[x].ranked())) return false;
    if (sight_[list] != Sight::Untold) look_at(list);
    if (model_[list].initializer || (!has_facts(list) && seen_[list].constant)) return false;
    if (!has_facts(list) || !facts_[list].static_shape()) return true;
    const bool is_annotated = model_[list].producer && !pinned_.values.contains(list);
    return !is_annotated && !declares_all_numbers(model_[list].declared, facts_[list]);
  }

  Operator operator_of(NodeId id) {
    const Node& node = model_[id];
    return operators_.of(node, [&] { return Operator{table_.find(model_, id), inference_.dispute_over(node)}; });
  }

  /// In the main graph the facts give the kernel's result, so most nodes are cleared without running their rules.
  bool is_disputed(NodeId id) {
    const Node& node = model_[id];
    const auto [def, dispute] = operator_of(id);
    if (!dispute) return false;
    const ValueId result = node.outputs.empty() ? ValueId() : node.outputs[0];
    const auto is_plain = [&](ValueId input) { return !input || (has_facts(input) && !is_veiled(input)); };
    if (!def || !result || !has_facts(result) || facts_[result].cause || !std::ranges::all_of(node.inputs, is_plain))
      return true;

    Situation situation(*def, node, facts_.tensors);
    situation.add(facts_.tensors.id_of(result).index());
    if (const bool* known = verdicts_.find(situation)) return *known;
    const bool verdict = arises(dispute, id);
    verdicts_.record(situation, verdict);
    return verdict;
  }

  bool arises(LoadTimeInference::Dispute dispute, NodeId id) try {
    const Node& node = model_[id];
    for (const ValueId input : node.inputs)
      if (input) look_at(input);
    const Scope::Trial trial(seen_.scope);
    Op op(sweep_, id, model_.opset(node.domain));
    return dispute(op, seen_.tensors[stated(node.outputs[0])]);
  } catch (const Refuted&) {
    return true;
  } catch (const DivisionByZero&) {
    return true;
  } catch (const Overflow&) {
    return true;
  }

  void visit_subgraphs(NodeId id) {
    const Node& node = model_[id];
    for (const GraphId graph : node.subgraphs()) {
      if (!inference_.forgets_shapes(node)) lose_sight_of(model_[graph].inputs);
      visit(graph);
    }
    if (!inference_.is_veil(node, facts_)) lose_sight_of(node.outputs);
    if (inference_.equates_branches(model_, node) && !pinned_.nodes.contains(id)) compare_branches(node);
  }

  void lose_sight_of(std::span<const ValueId> values) {
    for (const ValueId value : values)
      if (value && !has_facts(value)) sight_[value] = Sight::Untold;
  }

  void compare_branches(const Node& node) {
    const SmallVector<GraphId, 2> branches = node.subgraphs();
    const auto lacks_outputs = [&](GraphId branch) { return model_[branch].outputs.size() != node.outputs.size(); };
    if (std::ranges::any_of(branches, lacks_outputs)) return;
    for (size_t port = 0; port < node.outputs.size(); ++port) {
      const auto is_like_first = [&](GraphId branch) {
        const ValueId own = model_[branch].outputs[port];
        return has_facts(own) && !is_veiled(own) &&
               facts_[own].shape == facts_[model_[branches[0]].outputs[port]].shape;
      };
      if (std::ranges::all_of(branches, is_like_first)) continue;
      for (const GraphId branch : branches) hide({.graph = branch, .index = port}, model_[branch].outputs[port]);
    }
  }

  void rehearse(NodeId id) {
    const Node& node = model_[id];
    const bool runs = std::ranges::any_of(node.outputs, [&](ValueId value) { return value && has_facts(value); });
    const auto is_untold = [&](ValueId value) { return value && sight_[value] == Sight::Untold; };
    const bool has_rule = operator_of(id).def || functions_.callee(node);
    const bool is_predictable = runs || (has_rule && std::ranges::none_of(node.inputs, is_untold));
    if (is_predictable && passes(node, id, 0)) return;

    // Inference mostly gives up at a first input without a shape, which leaves a runtime the weights to prepare.
    const size_t count = runs && passes(node, id, 1) ? 1 : node.inputs.size();
    for (size_t index = 0; index < std::min(count, node.inputs.size()) && !pinned_.nodes.contains(id); ++index)
      hide({.graph = node.graph, .node = id, .index = index}, node.inputs[index]);
    for (const ValueId output : node.outputs)
      if (output) sight_[output] = Sight::Stated;
  }

  /// Whether inference gets through a node, and agrees with its annotations, if the first `hidden` inputs are veiled.
  bool passes(const Node& node, NodeId id, size_t hidden) {
    for (const ValueId input : node.inputs)
      if (input) look_at(input);
    const ValueId first = hidden > 0 && !node.inputs.empty() ? node.inputs[0] : ValueId();
    const FactId unveiled = first ? seen_.tensors.id_of(first) : FactId();
    if (first) seen_.tensors.set(first, Tensor::unranked(seen_[first].dtype));
    {
      const Scope::Trial trial(seen_.scope);
      sweep_.isolated([&] { sweep_.visit(id); });
    }
    if (first) seen_.tensors.set(first, unveiled);
    bool agrees = !seen_.failed();
    static_cast<Ledger&>(seen_) = {};
    for (const ValueId output : node.outputs) {
      // In the main graph all that inference derives is in the facts.
      if (!output || !agrees || node.graph == model_.main) continue;
      sight_[output] = Sight::Derived;
      if (!has_facts(output) && !model_[output].declared) continue;
      Tensor merged = seen_.tensors[stated(output)];
      Tensor other = seen_[output];
      if (!has_facts(output)) std::swap(merged, other);
      agrees = merge_numbers(merged, other);
      seen_.tensors.set(output, std::move(merged));
    }
    return agrees;
  }

  void hide(Operand operand, ValueId value) {
    if (!value || is_veiled(value)) return;
    if (sight_[value] != Sight::Untold) look_at(value);
    // The oldest versions of a veil take tensors only.
    if (seen_[value].contents) return;
    operand.dtype = seen_[value].dtype;
    found_.push_back(operand);
  }

  void look_at(ValueId value) {
    if (sight_[value] != Sight::Stated) return;
    seen_.tensors.set(value, stated(value));
    sight_[value] = Sight::Derived;
  }

  bool has_facts(ValueId value) const { return facts_[value].reached && !vacuous_.contains(model_[value].graph); }

  bool is_veiled(ValueId value) const {
    const NodeId producer = has_subgraphs_ ? model_[value].producer : NodeId();
    return producer && inference_.is_veil(model_[producer], facts_);
  }

  /// What the written file says of a value, or lets inference fold.
  FactId stated(ValueId value) {
    if (!has_facts(value) || is_veiled(value)) return seen_.tensors.intern(as_declared(value));
    FactId& numbers = numbers_[facts_.tensors.id_of(value)];
    if (!numbers) numbers = seen_.tensors.intern(numbers_of(facts_[value]));
    return numbers;
  }

  Tensor as_declared(ValueId value) {
    if (const Constant* constant = model_[value].initializer) return Tensor::of(*constant);
    const Annotation* declared = model_[value].declared;
    if (!declared || declared->container != Container::None) return {};
    Tensor tensor = Tensor::unranked(declared->dtype);
    if (!declared->shape) return tensor;
    tensor.shape.emplace();
    for (const DeclaredSize& size : *declared->shape)
      tensor.shape->push_back(size.value ? *size.value : unknown(Bounds::at_least(0)));
    return tensor;
  }

  Tensor numbers_of(const Tensor& fact) {
    if (fact.contents) return Tensor::holding(numbers_of(*fact.contents));
    Tensor tensor = fact.like();
    tensor.constant = fact.constant;
    for (int axis = 0; fact.ranked() && axis < fact.rank(); ++axis)
      (*tensor.shape)[axis] = opaque(fact.size(axis), sizes_, Bounds::at_least(0));
    for (const Expr element : fact.values) tensor.values.push_back(opaque(element, elements_, Bounds()));
    if (std::ranges::all_of(fact.reals, [](const Real& real) { return real.constant().has_value(); }))
      tensor.reals = fact.reals;
    return tensor;
  }

  /// Inference knows one shape for all the items of a container, and not their number.
  Contents numbers_of(const Contents& contents) {
    Contents seen{.container = contents.container, .length = unknown(Bounds::at_least(0)), .dtype = contents.dtype};
    if (contents.container != Container::Sequence) return seen;
    const std::optional<std::vector<ItemAxis>> axes = summarized(contents, facts_.scope).axes;
    if (!axes) return seen;
    seen.axes.emplace();
    for (const ItemAxis& axis : *axes)
      seen.axes->push_back({.common = axis.common && axis.common->is_constant() ? axis.common : std::nullopt});
    return seen;
  }

  /// A number, or a symbol of the rehearsal's own that says nothing of the formula.
  Expr opaque(Expr formula, HashMap<Expr, Expr>& symbols, const Bounds& bounds) {
    if (formula.is_constant()) return formula;
    const auto [entry, is_new] = symbols.try_emplace(formula);
    if (is_new) entry.value() = unknown(bounds);
    return entry->second;
  }

  Expr unknown(const Bounds& bounds) { return Context(sweep_, NodeId()).fresh("unseen", SymbolKind::Unknown, bounds); }

  const Model& model_;
  const Facts& facts_;
  const LoadTimeInference& inference_;
  const Pinned& pinned_;
  const bool has_subgraphs_ = model_.graphs.size() > 1;
  const IdVector<GraphId, std::vector<NodeId>> unsafe_to_inline_ = inference_.unsafe_to_inline(model_, facts_);
  FunctionIndex functions_;
  OpTable table_;
  Premises premises_;
  Facts seen_;
  Sweep sweep_;
  IdVector<ValueId, Sight> sight_;
  HashSet<GraphId> vacuous_;
  HashMap<Expr, Expr> sizes_;
  HashMap<Expr, Expr> elements_;
  PerOperator<Operator> operators_;
  IdVector<FactId, FactId> numbers_;  ///< In `seen_`, for each of the facts that was asked for.
  Precedents<bool> verdicts_;
  std::vector<Operand> found_;
};

}  // namespace

std::vector<Operand> misleading_operands(const Model& model, const OpTable& table, const Facts& facts,
                                         const LoadTimeInference& inference, const Pinned& pinned) {
  return Rehearsal(model, table, facts, inference, pinned).run();
}

}  // namespace sw
