#include <algorithm>

#include "kernels/evaluation.h"
#include "rewrite/simplify/passes.h"

namespace sw {
namespace {

/// A float that reaches more than this many others is taken to decide an integer.
constexpr size_t kMaxFollowedFloats = 64;

bool may_fold(const Workspace& w, NodeId node) {
  const Form form = w.match->form(node);
  return form != Form::Literal && form != Form::Identity && !w.is(node, Trait::Impure | Trait::Quantization);
}

bool replace_by_literal(Workspace& w, ValueId value, const Constant& constant) {
  return w.replace(value, w.rewriter.is_output(value) ? w.build->literal_node(constant) : w.build->literal(constant));
}

/// Has a node read constants in place of the model's inputs whose elements the user has stated.
bool fold_stated_inputs(Workspace& w, NodeId node) {
  bool changed = false;
  for (size_t index = 0; index < w.model[node].inputs.size(); ++index) {
    const ValueId value = w.input(node, index);
    if (!value || !w.rewriter.is_input(value) || w.model[value].graph != w.model.main || w.is_gated(node)) continue;
    if (const std::optional<Constant> constant = known_elements(w.facts[value])) {
      w.rewriter.set_input(node, index, w.build->literal(*constant));
      changed = true;
    }
  }
  return changed;
}

/// An Identity that only gives a small constant the name of a graph's output may as well hold it.
bool fold_named_constant(Workspace& w, NodeId node) {
  const ValueId value = w.output(node);
  if (!w.model.dialect->has_initializers || w.match->form(node) != Form::Identity || !w.rewriter.is_output(value))
    return false;
  const std::optional<Constant> constant = w.is_literal(w.input(node)) ? known_elements(w.facts[value]) : std::nullopt;
  const ValueId held = constant ? w.build->literal_node(*constant) : ValueId();
  return w.is_literal(held) && w.replace(value, held);
}

/// The type and shape of each output, if all are static.
std::optional<std::vector<Constant>> empty_outputs(const Workspace& w, NodeId node) {
  std::vector<Constant> outputs;
  for (const ValueId value : w.model[node].outputs) {
    const Tensor& fact = w.facts[value];
    if (!fact.static_count() || bit_width(fact.dtype) == 0) return std::nullopt;
    outputs.push_back({.dtype = fact.dtype, .shape = *fact.static_shape()});
  }
  return outputs;
}

/// Whether a float, through operations on other fixed floats, decides an integer or a truth value. A difference in its
/// last bit may then change a result by more than rounding: `int(log(64)/log(8))` is 1 or 2.
bool decides_integers(const Workspace& w, ValueId start) {
  std::vector<ValueId> reached{start};
  for (size_t i = 0; i < reached.size(); ++i) {
    for (const Use use : w.rewriter.uses(reached[i])) {
      if (w.is(use.node, Trait::ShapeQuery)) continue;
      for (const ValueId result : w.model[use.node].outputs) {
        if (!result || w.facts[result].from_data || std::ranges::count(reached, result) > 0) continue;
        if (is_integer_or_bool(w.facts[result].dtype) || reached.size() == kMaxFollowedFloats) return true;
        reached.push_back(result);
      }
    }
  }
  return false;
}

/// Whether the readers of a folded value get what the runtime would have given them, but for rounding.
bool is_faithful(const Workspace& w, ValueId value, Accuracy accuracy) {
  if (accuracy == Accuracy::Exact) return true;
  // ONNX Runtime hands float32 from one float16 node to the next, so `sqrt(300*300)` is 300 and not infinite.
  if (bit_width(w.facts[value].dtype) < 32) return w.rewriter.uses(value).empty();
  return accuracy == Accuracy::Nearest || !decides_integers(w, value);
}

}  // namespace

bool fold_known_values(Workspace& w, PassState& state, NodeId node) {
  if (fold_named_constant(w, node)) return true;
  bool changed = fold_stated_inputs(w, node);
  for (size_t port = 0; port < w.model[node].outputs.size(); ++port) {
    const ValueId value = w.model[node].outputs[port];
    if (!w.rewriter.is_used(value)) continue;
    const std::optional<Constant> constant = known_elements(w.facts[value]);
    if (constant && may_fold(w, node) && state.budget.may_store(w, std::span(&*constant, 1), 0))
      changed |= replace_by_literal(w, value, *constant);
  }
  return changed;
}

bool fold_constants(Workspace& w, PassState& state, NodeId node) {
  const SmallVector<ValueId> operands = w.model[node].inputs;
  if (!std::ranges::all_of(operands, [&](ValueId v) { return !v || w.facts[v].constant; })) return false;
  const OpDef* def = w.table.find(w.model, node);
  std::optional<std::vector<Constant>> outputs = empty_outputs(w, node);
  if (!def || !def->kernel || !outputs || !may_fold(w, node)) return false;

  std::vector<std::optional<Constant>> constants(operands.size());
  SmallVector<const Constant*> inputs(operands.size(), nullptr);
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i]) continue;
    constants[i] = w.constant(operands[i]);
    if (!constants[i]) return false;
    inputs[i] = &*constants[i];
  }
  Wide bytes = 0;
  for (const Constant& output : *outputs) bytes += output.byte_count();
  const Wide freed = bytes_freed_with(w, node);
  if (!state.budget.may_compute(bytes, freed)) return false;
  const Node& operation = w.model[node];
  Evaluation evaluation(operation, w.model.opset(operation.domain), inputs, *outputs);
  if (!evaluation.run(def->kernel) || !is_faithful(w, w.output(node), evaluation.accuracy()) ||
      !state.budget.may_store(w, *outputs, freed))
    return false;

  bool changed = false;
  for (size_t port = 0; port < outputs->size(); ++port)
    if (const ValueId value = w.model[node].outputs[port]; w.rewriter.is_used(value))
      changed |= replace_by_literal(w, value, (*outputs)[port]);
  return changed;
}

}  // namespace sw
