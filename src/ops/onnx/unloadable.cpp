#include "ops/onnx/unloadable.h"

#include <algorithm>
#include <utility>

#include "analysis/control/branches.h"
#include "analysis/declared_types.h"
#include "analysis/sweep.h"
#include "ops/onnx/disagreements.h"
#include "ops/onnx/is_operator.h"
#include "support/words.h"

namespace sw::onnx {
namespace {

/// Inference computes the elements of their results, if all that they read is a number.
constexpr std::string_view kEvaluated = "Cast Concat Gather Shape Squeeze Unsqueeze";
/// It gives up on any other operator whose first input has no rank.
constexpr std::string_view kRankedAnyway = "Gemm NonZero Range Reshape Shape Size";
/// Their rules fail mostly on indices, which it does not read.
constexpr std::string_view kIndexing = "Gather GatherElements GatherND ScatterElements ScatterND";

constexpr int kResizeSizes = 3;

bool is_among(const Node& node, std::string_view operators) {
  return node.domain.empty() && std::ranges::count(words(operators), node.op) > 0;
}

Tensor declared_type(Context& cx, const Value& value) {
  Tensor tensor;
  if (value.declared) adopt_declared_type(cx, *value.declared, tensor);
  return tensor;
}

/// The dtype and the rank, and each size that is a number. One that is handed on from the first input keeps its symbol,
/// which says nothing more and spares a new one.
Tensor numbers_of(Op& op, const Tensor& tensor) {
  const Tensor* first = op.optional_input(0);
  const auto is_handed_on = [&](Expr size) {
    return first && first->ranked() && std::ranges::count(first->sizes(), size) > 0;
  };
  Tensor seen = tensor.like();
  for (int axis = 0; seen.ranked() && axis < seen.rank(); ++axis)
    if (!seen.size(axis).is_constant() && !is_handed_on(seen.size(axis))) (*seen.shape)[axis] = op.unknown_size();
  return seen;
}

/// Inference takes a declared size for that one tensor, and learns nothing of those that it came from.
Tensors apart_where_declared(Op& op, Tensors results) {
  const SmallVector<ValueId, 2>& outputs = op.node().outputs;
  for (size_t port = 0; port < std::min(results.size(), outputs.size()); ++port) {
    const Annotation* declared = outputs[port] ? op.model()[outputs[port]].declared : nullptr;
    if (!declared || !declared->shape || !results[port].ranked()) continue;
    for (Expr& size : *results[port].shape)
      if (!size.is_constant()) size = op.unknown_size();
  }
  return results;
}

bool is_evaluated(Op& op, const Tensor& result) {
  if (!result.constant_values() || !is_among(op.node(), kEvaluated)) return false;
  const auto is_known = [](const Tensor* input) { return input->constant_values().has_value(); };
  return op.node().op == "Shape" || std::ranges::all_of(op.inputs(), is_known);
}

bool finds_no_rank(Op& op) {
  constexpr int64_t kFirstToCountTarget = 14;
  const Tensor* first = op.optional_input(0);
  if (first && !first->ranked() && !is_among(op.node(), kRankedAnyway)) return true;
  const bool needs_numbers = op.node().op.starts_with("Reduce") || is_among(op.node(), "Squeeze Unsqueeze") ||
                             (is_among(op.node(), "Reshape") && op.version() < kFirstToCountTarget);
  return needs_numbers && op.optional_input(1) && !op.input(1).constant_values();
}

/// Inference counts the elements of a Reshape only to find a -1, and reads the input's axes only for a 0.
bool overlooks_failure(Op& op) {
  if (!is_among(op.node(), "Reshape") || !op.optional_input(1)) return is_among(op.node(), kIndexing);
  return std::ranges::all_of(op.input(1).constant_values().value_or(Ints()), [](int64_t size) { return size > 0; });
}

/// What inference demands beyond the kernel.
void expect_inferable(Op& op, const Tensor& result) {
  const Tensor* sizes = counted_operand(op.node()) ? op.optional_input(kResizeSizes) : nullptr;
  op.expect(!sizes || !op.input(0).ranked() || sizes->static_count(),
            "it cannot tell how many sizes are given, unless the file declares that, as after `infer -o`");
  for (const Disagreement& known : disagreements())
    if (known.is_refused && known.op == op.node().op && known.domain == op.node().domain)
      op.expect(!known.arises(op, result), "it does not take these inputs, though the kernel would");
}

Tensors infer_by_rule(Op& op, const OpDef& def) {
  Tensors results;
  try {
    LedgerMark mark(Sweep::of(op).facts());
    const Scope::Trial trial(op.scope());
    results = def.single_rule ? Tensors{def.single_rule(op)} : def.rule(op);
    mark.take_back_all();
  } catch (const Refuted&) {
    if (!overlooks_failure(op)) throw;
  }
  if (results.empty() || is_among(op.node(), "Constant")) return results;
  expect_inferable(op, results[0]);
  const bool gives_up = finds_no_rank(op);
  for (Tensor& result : results)
    if (!is_evaluated(op, result)) result = gives_up ? Tensor::unranked(result.dtype) : numbers_of(op, result);
  return results;
}

Tensors infer_if(Op& op) {
  constexpr int64_t kFirstToJoinShapes = 11;
  Tensors results = Sweep::of(op).run(op.attr<GraphId>("then_branch"), {});
  const Tensors others = Sweep::of(op).run(op.attr<GraphId>("else_branch"), {});
  for (size_t i = 0; i < std::min(results.size(), others.size()); ++i) {
    Tensor& joined = results[i] = results[i].like();
    const Tensor& other = others[i];
    const bool are_ranked = joined.ranked() && other.ranked();
    bool contradict = are_ranked && joined.rank() != other.rank();
    if (!are_ranked || contradict) joined.shape.reset();
    for (int axis = 0; joined.ranked() && axis < joined.rank(); ++axis) {
      if (joined.size(axis) == other.size(axis)) continue;
      contradict = contradict || (joined.size(axis).is_constant() && other.size(axis).is_constant());
      (*joined.shape)[axis] = op.unknown_size();
    }
    op.expect(!contradict || op.version() >= kFirstToJoinShapes, "before opset 11 it wants one shape of both branches");
  }
  return results;
}

/// A trip may change the shape of what it carries, so inference has only declarations for that.
Tensors infer_loop(Op& op) {
  const auto body = op.attr<GraphId>("body");
  Tensors parameters;
  for (const ValueId input : op.model()[body].inputs)
    if (!op.model()[input].initializer) parameters.push_back(declared_type(op, op.model()[input]));
  const Tensors returned = Sweep::of(op).run(body, std::move(parameters));
  const int carried = op.input_count() - 2;
  Tensors results;
  for (int i = 1; i < std::ssize(returned); ++i) {
    Tensor& result = results.emplace_back(returned[i].like());
    if (i <= carried) result.shape.reset();
    if (result.shape) result.shape->insert(result.shape->begin(), op.unknown_size());
  }
  return results;
}

/// These read what they need and no more, as a user's rules do. They refer to `table`.
OpTable inference_rules(const OpTable& table) {
  OpTable rules;
  const auto add = [&](std::string_view domain, std::string_view name, OpDef def, Rule rule) {
    def.single_rule = nullptr;
    def.rule = [rule = std::move(rule)](Op& op) { return apart_where_declared(op, rule(op)); };
    def.is_users = true;
    rules.domain(domain).add(name, std::move(def));
  };
  for (const auto& [domain, operators] : table.domains())
    for (const auto& [name, versions] : operators)
      for (const OpDef& def : versions) add(domain, name, def, [&def](Op& op) { return infer_by_rule(op, def); });
  add("", "If", {{.traits = Trait::ControlFlow}}, infer_if);
  add("", "Loop", {{.traits = Trait::ControlFlow}}, infer_loop);
  return rules;
}

bool declares_false_number(const Value& value, const Tensor& fact) {
  const auto holds = [](const DeclaredSize& stated, Expr size) { return !stated.value || size == *stated.value; };
  return value.producer && value.declared && value.declared->shape && fact.ranked() &&
         !std::ranges::equal(*value.declared->shape, fact.sizes(), holds);
}

/// Most models have none of the things that inference can fail on where the analysis has not.
bool is_at_risk(const Model& model, const Facts& facts) {
  const auto is_risky = [&](const Node& node) {
    const auto has_no_element = [&](ValueId value) {
      return value && facts[value].ranked() && std::ranges::count(facts[value].sizes(), Expr(0)) > 0;
    };
    return counted_operand(node) || std::ranges::any_of(node.inputs, has_no_element) ||
           std::ranges::any_of(node.outputs, has_no_element);
  };
  for (const ValueId id : model.values.ids())
    if (declares_false_number(model[id], facts[id])) return true;
  return model.graphs.size() > 1 || std::ranges::any_of(model.nodes, is_risky);
}

}  // namespace

ValueId counted_operand(const Node& node) {
  const bool has_sizes = std::ssize(node.inputs) > kResizeSizes && is_operator(node, "Resize");
  return has_sizes ? node.inputs[kResizeSizes] : ValueId();
}

std::optional<Remark> refused_node(const Model& model, const OpTable& table, const Facts& facts) {
  if (!is_at_risk(model, facts)) return std::nullopt;
  const OpTable rules = inference_rules(table);
  Premises premises;
  premises.trust_annotations = true;
  Facts seen;
  seen.tensors.grow(model.values.size());
  Sweep sweep(model, rules, premises, seen);
  Context cx(sweep, NodeId());
  const bool may_feed_initializers = model.ir_version >= model.dialect->free_initializers_since;
  for (const ValueId input : model[model.main].inputs)
    if (may_feed_initializers || !model[input].initializer) seen.tensors.set(input, declared_type(cx, model[input]));
  sweep.run(model.main);
  const auto error = std::ranges::find(seen.findings, Severity::Error, &Finding::severity);
  if (error == seen.findings.end()) return std::nullopt;
  return Remark{error->node, "the runtime may refuse to load it, when it infers shapes: " + error->message};
}

}  // namespace sw::onnx
