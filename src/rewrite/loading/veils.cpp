#include "rewrite/loading/veils.h"

#include <algorithm>
#include <map>

#include "ops/load_time.h"
#include "rewrite/loading/inferred_shapes.h"
#include "rewrite/loading/load_rehearsal.h"

namespace sw {
namespace {

/// An input as the written model declares it: a symbol whose range is one size is that number.
Tensor as_written(const Tensor& given, const Facts& facts) {
  const auto fixed = [&](SymbolId symbol) -> std::optional<Expr> {
    return facts.scope.symbol(symbol).declared.constant();
  };
  Tensor tensor = given.like();
  for_each_expr(tensor, [&](Expr& size) { size = substitute(size, fixed); });
  return tensor;
}

std::vector<ValueId> outputs_of_veils(const Model& model, const Facts& facts) {
  const LoadTimeInference* inference = load_time_inference(model);
  std::vector<ValueId> outputs;
  for (const Graph& graph : model.graphs) {
    if (!inference || !graph.owner || !model[graph.owner].graph) continue;
    const Node& owner = model[graph.owner];
    if (inference->is_veil(owner, facts) && owner.outputs[0]) outputs.push_back(owner.outputs[0]);
  }
  return outputs;
}

}  // namespace

std::optional<Model> veil_narrowed_inputs(const Model& model, const Facts& facts) {
  const Pinned pinned = pinned_by_inference(model, facts);
  std::vector<ValueId> narrowed;
  for (const auto& [input, given] : facts.given) {
    if (!pinned.values.contains(input) || !given.ranked()) continue;
    const Tensor written = as_written(given, facts);
    const Annotation* declared = model[input].declared;
    if (may_declare(declared, written) && !declares_all_numbers(declared, written)) narrowed.push_back(input);
  }
  if (narrowed.empty()) return std::nullopt;

  std::optional<Model> result(model);
  Rewriter rewriter(*result);
  for (const ValueId input : narrowed) {
    const std::vector<Use> uses(rewriter.uses(input).begin(), rewriter.uses(input).end());
    const ValueId veiled = load_time_inference(model)->veil(rewriter, model.main, input, facts[input].dtype);
    (*result)[veiled].declared = model[input].declared;
    for (const Use use : uses)
      if (pinned.nodes.contains(use.node)) rewriter.set_input(use.node, use.index, veiled);
  }
  rewriter.commit();
  return result;
}

std::optional<Model> veil_misleading_operands(const Model& model, const OpTable& table, const Facts& facts) {
  const LoadTimeInference* inference = load_time_inference(model);
  if (!inference || facts.failed()) return std::nullopt;
  const std::vector<Operand> operands =
      misleading_operands(model, table, facts, *inference, pinned_by_inference(model, facts));
  if (operands.empty()) return std::nullopt;

  std::optional<Model> result(model);
  Rewriter rewriter(*result);
  std::map<std::pair<GraphId, ValueId>, ValueId> shared;
  for (const auto& [graph, node, index, dtype] : operands) {
    if (!node) {
      const ValueId veiled = inference->veil(rewriter, graph, model[graph].outputs[index], dtype);
      (*result)[graph].outputs[index] = veiled;
      continue;
    }
    const ValueId value = model[node].inputs[index];
    ValueId& veiled = shared[{graph, value}];
    if (!veiled) veiled = inference->veil(rewriter, graph, value, dtype);
    rewriter.set_input(node, index, veiled);
  }
  rewriter.commit();
  return result;
}

std::optional<Model> shield_targets(const Model& model, const Facts& facts, const Model& original) {
  const LoadTimeInference* inference = load_time_inference(model);
  if (!inference || facts.failed()) return std::nullopt;
  const std::vector<NodeId> nodes = inference->misfused(model, facts, original);
  if (nodes.empty()) return std::nullopt;

  std::optional<Model> result(model);
  Rewriter rewriter(*result);
  for (const NodeId id : nodes)
    rewriter.set_input(id, 1, inference->shield(rewriter, model[id].graph, model[id].inputs[1]));
  rewriter.commit();
  return result;
}

HashSet<ValueId> watched_values(const Model& model, const Facts& facts) {
  Pinned pinned = pinned_by_inference(model, facts);
  for (const NodeId node : pinned.nodes) {
    pinned.values.insert(model[node].inputs.begin(), model[node].inputs.end());
    pinned.values.insert(model[node].outputs.begin(), model[node].outputs.end());
  }
  for (const ValueId value : outputs_of_veils(model, facts)) pinned.values.insert(value);
  return std::move(pinned.values);
}

Annotations annotate_unveiled(const Model& model, const Facts& facts, OutputNames names) {
  Annotations annotations = annotate(model, facts, names);
  for (const ValueId value : pinned_by_inference(model, facts).values) {
    const bool is_model_input = model[value].graph == model.main && !model[value].producer;
    // A declaration that is false, as after `generalize`, is not worth keeping.
    if (!is_model_input && may_declare(model[value].declared, facts[value])) annotations.of[value] = nullptr;
  }
  for (const ValueId value : outputs_of_veils(model, facts)) annotations.of[value] = nullptr;
  return annotations;
}

}  // namespace sw
