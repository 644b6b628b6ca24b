// Replacing a value is more than redirecting its readers, since a node also stands for a name and for a place in the
// order.
//
// Say a pass finds that `y = Reshape(x, s)` changes nothing, and calls `replace(y, x)`. `^a` is a control edge from
// `a`.
//
//   before                      bypassed                  with a stand-in
//   s = Const(^taken)
//   y = Reshape(x, s)                                     y = Identity(x, ^taken)
//   z = Relu(y)                 z = Relu(x, ^taken)       z = Relu(y)
//   log = Print(^y)             log = Print(^x, ^taken)   log = Print(^y)
//
// `y` ran only if the branch `taken` did, and only `s` said so: `s` is *gated*, and `^taken` is what `y` *waits* for.
// To *bypass* `y`, its readers (`z`) and its *followers* (`log`) inherit those waits. Where they cannot, as when `y` is
// an output whose name must stay, a new node *stands in*: it takes the name, the waits and the followers of the old
// one. In a graph without control edges nothing is gated, and only the names of outputs need care.
#include "rewrite/workspace.h"

#include <algorithm>

#include "graph/quantization.h"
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
  if (model.dialect->has_control_edges) find_gated_nodes();
}

void Workspace::find_gated_nodes() {
  gated_.resize(model.nodes.size());
  for (const NodeId id : model[model.main].nodes) {
    const Node& node = model[id];
    const Form form = match->form(id);
    const bool is_fed = output(id) && rewriter.is_input(output(id));
    const bool gates = form == Form::Switch || form == Form::Merge || form == Form::Frame || is(id, Trait::Impure);
    const bool reads_gated =
        std::ranges::any_of(node.inputs, [&](ValueId v) { return v && is_gated(model[v].producer); });
    gated_[id.index()] = !node.after->empty() || (gates && !is_fed) || reads_gated;
  }
  if (std::find(gated_.begin(), gated_.end(), true) == gated_.end()) gated_.clear();
}

bool Workspace::is_gated(NodeId node) const {
  if (!node || gated_.empty()) return false;
  if (node.index() < gated_.size()) return gated_[node.index()];
  // A node that a pass made is taken to be gated, unless nothing at all leads to it.
  return !model[node].after->empty() || !model[node].inputs.empty();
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
  std::vector<NodeId> found = *model[node].after;
  for (const ValueId operand : SmallVector<ValueId>(model[node].inputs)) {
    if (!operand || !is_gated(model[operand].producer) || std::ranges::count(still_read, operand) > 0) continue;
    if (is_literal(operand)) {
      const std::vector<NodeId>& inherited = *model[model[operand].producer].after;
      found.insert(found.end(), inherited.begin(), inherited.end());
    } else {
      found.push_back(anchor(operand));
    }
  }
  return found;
}

/// Whether `with` can take the name of a graph's output, and give up its own.
bool Workspace::can_become_output(ValueId with, ValueId output) const {
  const bool is_computed_there = model[with].producer && model[with].graph == model[output].graph;
  return is_computed_there && !rewriter.is_output(with) && !model.dialect->names_follow_nodes;
}

bool Workspace::can_bypass(NodeId node, ValueId value, ValueId with, std::span<const NodeId> waited) const {
  if (rewriter.is_output(value)) return can_become_output(with, value);
  const NodeId source = model[with].producer;
  const bool source_can_be_awaited = source && match->form(source) != Form::Switch;
  if (rewriter.has_followers(node) && !source_can_be_awaited) return false;
  if (waited.empty()) return true;
  const std::span<const Use> uses = rewriter.uses(value);
  // A control edge into a Merge would hold up all of its inputs, and not just this one.
  const auto is_merge = [&](Use use) { return match->form(use.node) == Form::Merge; };
  return waited.size() * uses.size() <= kMaxCopiedEdges && std::ranges::none_of(uses, is_merge);
}

void Workspace::bypass(ValueId value, ValueId with, std::vector<NodeId> waited) {
  const NodeId node = model[value].producer;
  for (const Use use : rewriter.uses(value))
    for (const NodeId first : waited) rewriter.add_control_edge(first, use.node);
  if (has_one_output(node) && rewriter.has_followers(node)) {
    waited.push_back(model[with].producer);
    rewriter.move_followers(node, waited);
  }
  rewriter.is_output(value) ? rewriter.take_over(value, with) : rewriter.replace_uses(value, with);
}

bool Workspace::replace(ValueId value, ValueId with) {
  if (!with || with == value || !same_quantization(model[value], model[with])) return false;
  const NodeId node = model[value].producer;
  if (!has_one_output(node)) {
    // The node stays for its other results. It would be rewritten again without end if this counted as a change.
    if (!rewriter.is_used(value)) return false;
    // It also keeps its name, which no second node can have.
    if (model.dialect->names_follow_nodes && rewriter.is_output(value)) return false;
  }
  if (is_new(model[with].producer)) {
    stand_in(value, with);
    return true;
  }

  std::vector<NodeId> waited = waits(node, std::span(&with, 1));
  if (can_bypass(node, value, with, waited)) {
    bypass(value, with, std::move(waited));
    return true;
  }
  const bool is_stand_in_already = match->form(node) == Form::Identity && input(node) == with;
  if (is_stand_in_already || !build->can_copy(with)) return false;
  stand_in(value, build->identity(with));
  return true;
}

/// The producer of `with` takes the place of that of `value`.
void Workspace::stand_in(ValueId value, ValueId with) {
  const NodeId node = model[value].producer;
  const NodeId heir = model[with].producer;
  const size_t built = model.nodes.size();
  for (size_t i = first_new_; i < built && !gated_.empty(); ++i) {
    // Of the new nodes, the heir waits, and so do constants: they have no input to keep them in their branch or loop.
    const bool must_wait = NodeId(i) == heir || model[NodeId(i)].inputs.empty();
    if (!must_wait) continue;
    for (const NodeId first : waits(node, SmallVector<ValueId>(model[NodeId(i)].inputs)))
      rewriter.add_control_edge(first, NodeId(i));
  }
  if (has_one_output(node)) rewriter.move_followers(node, std::span(&heir, 1));

  // The heir takes the old value, and so its name, but for two cases. A constant keeps its own value, whose fact holds
  // the elements. And a name that follows its node stays with a node that has other results.
  const bool name_stays = model.dialect->names_follow_nodes && !has_one_output(node);
  if (!rewriter.is_output(value) && (is_literal(with) || name_stays)) return rewriter.replace_uses(value, with);
  if (model.dialect->names_follow_nodes) std::swap(model[node].name, model[heir].name);
  rewriter.take_over(value, with);
}

void Workspace::absorb(ValueId value, ValueId with) { stand_in(value, with); }

bool Workspace::merge(NodeId node, NodeId twin) {
  // In some dialects an output's type is a parameter of its node.
  const auto same_type = [&](ValueId a, ValueId b) {
    return !a || (facts[a].dtype == facts[b].dtype && same_quantization(model[a], model[b]));
  };
  if (!std::ranges::equal(model[node].outputs, model[twin].outputs, same_type)) return false;
  const auto is_returned = [&](ValueId value) { return value && rewriter.is_output(value); };
  if (model.dialect->names_follow_nodes && std::ranges::any_of(model[node].outputs, is_returned)) return false;
  if (model.dialect->has_control_edges) rewriter.move_followers(node, std::span(&twin, 1));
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
