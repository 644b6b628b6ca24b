#include "ops/onnx/load_time.h"

#include <algorithm>

#include "analysis/sweep.h"
#include "graph/rewriter.h"
#include "ops/onnx/disagreements.h"
#include "ops/onnx/is_operator.h"
#include "ops/onnx/reshape_fusion.h"
#include "ops/onnx/unloadable.h"
#include "ops/onnx/unsafe_inlining.h"
#include "support/text.h"

namespace sw::onnx {
namespace {

/// A Loop's trip count and condition come before what it carries.
constexpr size_t kFirstCarried = 2;

LoadTimeInference::Dispute dispute_over(const Node& node) {
  for (const Disagreement& known : disagreements())
    if (known.op == node.op && known.domain == node.domain) return known.arises;
  return nullptr;
}

/// Has each version of an operator's rule go through `wrapper`, which is handed the rule as it was.
template <class Wrapper>
void wrap_rules(const OpTable& from, OpTable& to, std::string_view domain, std::string_view name, Wrapper wrapper) {
  for (const OpDef& plain : from.domains().find(domain)->second.find(name)->second) {
    const Rule rule = plain.rule ? plain.rule : [single = plain.single_rule](Op& op) { return Tensors{single(op)}; };
    OpDef wrapped = plain;
    wrapped.single_rule = nullptr;
    wrapped.rule = [=](Op& op) { return wrapper(op, rule); };
    to.domain(domain).add(name, std::move(wrapped));
  }
}

/// Inference visits each subgraph, whatever the condition or the trip count.
Tensors visiting_subgraphs(Op& op, const Rule& rule) {
  for (const GraphId graph : op.node().subgraphs()) {
    if (Sweep::of(op).is_exhausted()) break;
    const auto is_fed = [&](ValueId input) { return !op.model()[input].initializer; };
    const Scope::Trial trial(op.scope());
    Sweep::of(op).run(graph, Tensors(std::ranges::count_if(op.model()[graph].inputs, is_fed)));
  }
  return rule(op);
}

OpTable strict_rules(const OpTable& table) {
  OpTable strict = table.overlay();
  for (const Disagreement& known : disagreements()) {
    wrap_rules(table, strict, known.domain, known.op, [arises = known.arises](Op& op, const Rule& rule) {
      Tensors results = rule(op);
      op.expect(results.empty() || !arises(op, results[0]), "inference disagrees with the kernel");
      return results;
    });
  }
  for (const std::string_view name : {"If", "Loop"}) wrap_rules(table, strict, "", name, visiting_subgraphs);
  return strict;
}

/// An initializer, but in the oldest files a node if there can be one: there it would let all the others be fed.
ValueId add_integers(Rewriter& rewriter, const Constant& integers, std::string_view name) {
  constexpr int64_t kIntegerConstants = 9;
  Model& model = rewriter.model();
  for (const ValueId value : model[model.main].initializers) {
    const Constant& held = *model[value].initializer;
    const bool is_alike = held.dtype == integers.dtype && held.shape == integers.shape && !held.is_external();
    if (is_alike && !rewriter.is_input(value) && held.integers() == integers.integers()) return value;
  }
  const bool is_oldest = model.ir_version < model.dialect->free_initializers_since;
  if (!is_oldest || model.opset() < kIntegerConstants) return rewriter.intern(integers, name);
  const ValueId value = rewriter.add_value(model.main, rewriter.unique_name(name));
  rewriter.add_node(
      model.main,
      {.op = "Constant", .outputs = {value}, .attributes = {{.name = "value", .value = model.storage.keep(integers)}}});
  return value;
}

/// A Loop that makes no trip gives back what it was to carry. Inference says nothing of such an output, since a trip
/// may change its shape, and no optimizer folds a Loop.
ValueId add_veil(Rewriter& rewriter, GraphId graph, ValueId value, DType dtype) {
  Model& model = rewriter.model();
  const std::string_view name = rewriter.unique_name(format("{}/veil", model[value].name));
  const auto define = [&](GraphId in, std::string_view role, Annotation type) {
    const ValueId defined = rewriter.add_value(in, rewriter.unique_name(format("{}_{}", name, role)));
    if (type.dtype != DType::Unknown) model[defined].declared = model.storage.keep(std::move(type));
    return defined;
  };
  const GraphId body = rewriter.add_graph(name);
  const auto pass_through = [&](std::string_view role, const Annotation& type) {
    const ValueId given = define(body, role, type);
    const ValueId returned = define(body, role, type);
    rewriter.add_input(body, given);
    rewriter.add_node(body, {.op = "Identity", .inputs = {given}, .outputs = {returned}});
    rewriter.add_output(body, returned);
  };
  const std::vector<DeclaredSize> scalar;
  rewriter.add_input(body, define(body, "trip", {.dtype = DType::Int64, .shape = scalar}));
  pass_through("condition", {.dtype = DType::Bool, .shape = scalar});
  pass_through("carried", {.dtype = dtype});

  const ValueId trips =
      add_integers(rewriter, Constant::of_integers(DType::Int64, {}, Ints{0}), format("{}_trips", name));
  const ValueId veiled = define(graph, "output", {.dtype = dtype});
  rewriter.add_node(graph, {.op = "Loop",
                            .name = name,
                            .inputs = {trips, ValueId(), value},
                            .outputs = {veiled},
                            .attributes = {{.name = "body", .value = body}}});
  return veiled;
}

ValueId add_shield(Rewriter& rewriter, GraphId graph, ValueId sizes) {
  const std::string_view name = rewriter.unique_name(format("{}/shield", rewriter.model()[sizes].name));
  const Constant flat = Constant::of_integers(DType::Int64, {1}, Ints{-1});
  const ValueId target = add_integers(rewriter, flat, format("{}_target", name));
  const ValueId shielded = rewriter.add_value(graph, rewriter.unique_name(format("{}_output", name)));
  rewriter.add_node(graph, {.op = "Reshape", .name = name, .inputs = {sizes, target}, .outputs = {shielded}});
  return shielded;
}

bool is_veil(const Node& node, const Facts& facts) {
  return is_operator(node, "Loop") && node.inputs.size() == kFirstCarried + 1 && node.outputs.size() == 1 &&
         node.inputs[0] && facts[node.inputs[0]].constant_values() == Ints{0};
}

bool forgets_shapes(const Node& node) { return is_operator(node, "Loop"); }

bool equates_branches(const Model& model, const Node& node) {
  constexpr int64_t kFirstToJoinShapes = 11;
  return is_operator(node, "If") && model.opset() < kFirstToJoinShapes;
}

/// A scan output is then `[0]`, followed by the inferred shape of an item with 0 for each size that is no number.
std::span<const ValueId> read_without_trips(const Model& model, const Node& node) {
  if (!is_operator(node, "Loop") || node.subgraphs().size() != 1) return {};
  const std::span<const ValueId> returned = model[node.subgraphs()[0]].outputs;
  const size_t condition_and_carried = 1 + std::max(node.inputs.size(), kFirstCarried) - kFirstCarried;
  return returned.subspan(std::min(condition_and_carried, returned.size()));
}

}  // namespace

const LoadTimeInference& load_time_inference() {
  static constexpr LoadTimeInference kInference{.refused_node = refused_node,
                                                .dispute_over = dispute_over,
                                                .strict_rules = strict_rules,
                                                .veil = add_veil,
                                                .is_veil = is_veil,
                                                .forgets_shapes = forgets_shapes,
                                                .equates_branches = equates_branches,
                                                .counted_operand = counted_operand,
                                                .read_without_trips = read_without_trips,
                                                .unsafe_to_inline = unsafe_to_inline,
                                                .misfused = misfused_reshapes,
                                                .shield = add_shield};
  return kInference;
}

}  // namespace sw::onnx
