#include "rewrite/workspace.h"

#include <algorithm>

#include "rewrite/loading/inferred_shapes.h"

namespace sw {
namespace {

/// Bypassing a node copies each of its control edges to each of its users. Past this many, an Identity holds them.
constexpr size_t kMaxCopiedEdges = 256;

}  // namespace

std::optional<Constant> known_elements(const Tensor& fact) {
  const std::optional<int64_t> count = fact.static_count();
  if (!count || bit_width(fact.dtype) < 8) return std::nullopt;
  if (*count == 0) return Constant::of_bytes(fact.dtype, *fact.static_shape(), {});
  if (const std::optional<Ints> integers = fact.constant_values(); integers && !fact.values.empty())
    return Constant::of_integers(fact.dtype, *fact.static_shape(), *integers);

  std::vector<double> reals;
  for (const Real& real : fact.reals)
    if (real.constant()) reals.push_back(*real.constant());
  if (std::ssize(reals) != *count || bit_width(fact.dtype) < 32) return std::nullopt;
  return Constant::of_reals(fact.dtype, *fact.static_shape(), reals);
}

Workspace::Workspace(Model& edited, const OpTable& operators, const Facts& analysed)
    : model(edited),
      table(operators),
      rewriter(edited),
      facts(analysed),
      match(make_matcher(edited, facts)),
      build(make_builder(rewriter, facts)),
      pinned(pinned_by_inference(edited, analysed).nodes) {
  if (is_dataflow()) find_gated_nodes();
}

void Workspace::find_gated_nodes() {
  gated_.resize(model.nodes.size());
  for (const NodeId id : model[model.main].nodes) {
    const Node& node = model[id];
    const Form form = match->form(id);
    const bool is_fed = output(id) && rewriter.is_input(output(id));
    const bool gates = form == Form::Switch || form == Form::Merge || form == Form::Frame || is(id, Trait::Impure);
    gated_[id.index()] = !node.after.empty() || (gates && !is_fed) ||
                         std::ranges::any_of(node.inputs, [&](ValueId v) { return v && is_gated(model[v].producer); });
  }
  if (std::find(gated_.begin(), gated_.end(), true) == gated_.end()) gated_.clear();
}

bool Workspace::is_gated(NodeId node) const {
  if (!node || gated_.empty()) return false;
  if (node.index() < gated_.size()) return gated_[node.index()];
  return !model[node].after.empty() || !model[node].inputs.empty();
}

void Workspace::focus(NodeId node) {
  graph_ = model[node].graph;
  first_new_ = model.nodes.size();
  build->place(node);
}

ValueId Workspace::input(NodeId node, size_t index) const {
  return index < model[node].inputs.size() ? model[node].inputs[index] : ValueId();
}

bool Workspace::is(NodeId node, Trait trait) const {
  const OpDef* def = table.find(model, node);
  return def && def->is(trait);
}

bool Workspace::is_literal(ValueId value) const {
  if (!value || rewriter.is_input(value)) return false;
  return model[value].producer ? match->form(model[value].producer) == Form::Literal
                               : model[value].initializer != nullptr;
}

std::optional<Constant> Workspace::constant(ValueId value) const {
  const Tensor& fact = facts[value];
  if (!fact.constant || fact.constant->dtype != fact.dtype) return known_elements(fact);
  const std::optional<Ints> shape = fact.static_shape();
  if (!shape) return std::nullopt;
  Constant result = *fact.constant;
  if (result.shape != *shape) result.source = {};
  result.shape = *shape;
  return result;
}

bool Workspace::same_shape(ValueId a, ValueId b) const {
  return facts[a].ranked() && facts[b].ranked() &&
         std::ranges::equal(facts[a].sizes(), facts[b].sizes(), [&](Expr x, Expr y) { return provably_equal(x, y); });
}

NodeId Workspace::producer(ValueId value) const {
  const NodeId node = value ? model[value].producer : NodeId();
  return node && model[node].graph == graph_ && !is_gated(node) && !rewriter.is_input(value) ? node : NodeId();
}

NodeId Workspace::producer(ValueId value, Form form) const {
  const NodeId node = producer(value);
  return node && match->form(node) == form ? node : NodeId();
}

/// A node that runs exactly when `value` is live. A control edge has no port, so a Switch will not do.
NodeId Workspace::anchor(ValueId value) {
  const NodeId source = model[value].producer;
  if (match->form(source) != Form::Switch) return source;
  NodeId& identity = anchors_[value];
  if (!identity || !model[identity].graph) {
    const ValueId copy = build->identity(value);
    identity = model[copy].producer;
  }
  return identity;
}

/// What a node has to wait for, to run no sooner and no more often than `node`, if it reads only `still_read`.
std::vector<NodeId> Workspace::waits(NodeId node, std::span<const ValueId> still_read) {
  if (gated_.empty()) return {};
  std::vector<NodeId> found = model[node].after;
  for (const ValueId operand : SmallVector<ValueId>(model[node].inputs)) {
    if (!operand || !is_gated(model[operand].producer) || std::ranges::count(still_read, operand) > 0) continue;
    if (is_literal(operand)) {
      const std::vector<NodeId>& inherited = model[model[operand].producer].after;
      found.insert(found.end(), inherited.begin(), inherited.end());
    } else {
      found.push_back(anchor(operand));
    }
  }
  return found;
}

bool Workspace::can_bypass(NodeId node, ValueId value, ValueId with, std::span<const NodeId> waited) const {
  const NodeId source = model[with].producer;
  if (rewriter.is_output(value))
    return !is_dataflow() && source && model[with].graph == model[value].graph && !rewriter.is_output(with);
  if (rewriter.has_followers(node) && (!source || match->form(source) == Form::Switch)) return false;
  if (waited.empty()) return true;
  const std::span<const Use> uses = rewriter.uses(value);
  return waited.size() * uses.size() <= kMaxCopiedEdges &&
         std::ranges::none_of(uses, [&](Use use) { return match->form(use.node) == Form::Merge; });
}

bool Workspace::replace(ValueId value, ValueId with) {
  if (!with || with == value) return false;
  const NodeId node = model[value].producer;
  const bool is_whole = model[node].outputs.size() == 1;
  // The node would stay for its other results, and be rewritten again without end.
  if (!is_whole && !rewriter.is_used(value)) return false;
  // A dataflow graph's outputs are known by their node's name, which only one node can have.
  if (is_dataflow() && !is_whole && rewriter.is_output(value)) return false;
  if (is_new(model[with].producer)) {
    stand_in(value, with);
    return true;
  }

  std::vector<NodeId> waited = waits(node, std::span(&with, 1));
  if (!can_bypass(node, value, with, waited)) {
    if ((match->form(node) == Form::Identity && input(node) == with) || !build->can_copy(with)) return false;
    stand_in(value, build->identity(with));
    return true;
  }
  for (const Use use : rewriter.uses(value))
    for (const NodeId first : waited) rewriter.add_control_edge(first, use.node);
  if (is_whole && rewriter.has_followers(node)) {
    waited.push_back(model[with].producer);
    rewriter.move_followers(node, waited);
  }
  rewriter.is_output(value) ? rewriter.take_over(value, with) : rewriter.replace_uses(value, with);
  return true;
}

/// The producer of `with` takes the place of that of `value`.
void Workspace::stand_in(ValueId value, ValueId with) {
  const NodeId node = model[value].producer;
  const NodeId heir = model[with].producer;
  const size_t built = model.nodes.size();
  for (size_t i = first_new_; i < built && !gated_.empty(); ++i) {
    // A new constant has no input that would keep it in its branch or loop.
    if (NodeId(i) != heir && !model[NodeId(i)].inputs.empty()) continue;
    for (const NodeId first : waits(node, SmallVector<ValueId>(model[NodeId(i)].inputs)))
      rewriter.add_control_edge(first, NodeId(i));
  }
  const bool is_whole = model[node].outputs.size() == 1;
  if (is_whole) rewriter.move_followers(node, std::span(&heir, 1));

  // A constant keeps its own value, whose fact holds the elements.
  if (!rewriter.is_output(value) && (is_literal(with) || (is_dataflow() && !is_whole)))
    return rewriter.replace_uses(value, with);
  if (is_dataflow()) std::swap(model[node].name, model[heir].name);
  rewriter.take_over(value, with);
}

void Workspace::absorb(ValueId value, ValueId with) { stand_in(value, with); }

bool Workspace::merge(NodeId node, NodeId twin) {
  const auto is_returned = [&](ValueId value) { return value && rewriter.is_output(value); };
  if (is_dataflow()) {
    if (std::ranges::any_of(model[node].outputs, is_returned)) return false;
    rewriter.move_followers(node, std::span(&twin, 1));
  }
  for (size_t port = 0; port < model[node].outputs.size(); ++port) {
    const ValueId value = model[node].outputs[port];
    if (is_returned(value))
      replace(value, model[twin].outputs[port]);
    else if (value)
      rewriter.replace_uses(value, model[twin].outputs[port]);
  }
  return true;
}

}  // namespace sw
