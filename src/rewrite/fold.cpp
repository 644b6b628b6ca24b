#include <algorithm>

#include "kernels/evaluation.h"
#include "rewrite/passes.h"

namespace sw {
namespace {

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

}  // namespace

bool FoldBudget::spend(int64_t bytes, int64_t freed) {
  if (bytes > std::max(each, freed)) {
    met_large = true;
    return false;
  }
  // The few bytes of a size or an axis are always to be had.
  constexpr int64_t kFree = 512;
  if (bytes <= kFree) return true;
  ran_out |= bytes > left;
  if (bytes > left) return false;
  left -= bytes;
  return true;
}

bool fold_known_values(Workspace& w, PassState& /*state*/, NodeId node) {
  bool changed = fold_stated_inputs(w, node);
  for (size_t port = 0; port < w.model[node].outputs.size(); ++port) {
    const ValueId value = w.model[node].outputs[port];
    if (!w.rewriter.is_used(value)) continue;
    const std::optional<Constant> constant = known_elements(w.facts[value]);
    if (constant && may_fold(w, node)) changed |= replace_by_literal(w, value, *constant);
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
  Wide freed = 0;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i]) continue;
    constants[i] = w.constant(operands[i]);
    if (!constants[i]) return false;
    inputs[i] = &*constants[i];
    if (w.is_literal(operands[i]) && w.rewriter.is_used_once(operands[i])) freed += inputs[i]->byte_count();
  }
  Wide bytes = 0;
  for (const Constant& output : *outputs) bytes += output.byte_count();
  const auto clamped = [](Wide count) { return static_cast<int64_t>(std::min(count, highest(DType::Int64))); };
  if (!state.budget.spend(clamped(bytes), clamped(freed))) return false;
  const Node& operation = w.model[node];
  if (!Evaluation(operation, w.model.opset(operation.domain), inputs, *outputs).run(def->kernel)) return false;

  bool changed = false;
  for (size_t port = 0; port < outputs->size(); ++port)
    if (const ValueId value = w.model[node].outputs[port]; w.rewriter.is_used(value))
      changed |= replace_by_literal(w, value, (*outputs)[port]);
  return changed;
}

}  // namespace sw
