#include "rewrite/simplify/views.h"

#include <algorithm>

#include "rewrite/simplify/targets.h"

namespace sw {
namespace {

/// The axes of `longer` whose removal leaves `shorter`, if they all have size 1.
std::optional<Ints> unit_axes(const Workspace& w, const Shape& shorter, const Shape& longer) {
  if (longer.size() <= shorter.size()) return std::nullopt;
  Ints axes;
  size_t matched = 0;
  for (size_t axis = 0; axis < longer.size(); ++axis) {
    if (matched < shorter.size() && w.provably_equal(shorter[matched], longer[axis]))
      ++matched;
    else if (longer[axis] == 1)
      axes.push_back(static_cast<int64_t>(axis));
    else
      return std::nullopt;
  }
  return matched == shorter.size() ? std::optional(axes) : std::nullopt;
}

ValueId reshape_by_constant(Workspace& w, ValueId x, const Shape& to) {
  for (const Zero zero : {w.build->usual_zero(), Zero::IsSize}) {
    const std::optional<Exprs> target = plainest_target(w.facts.scope(), w.facts[x].shape, to, zero);
    if (const std::optional<Ints> numbers = target ? as_numbers(*target) : std::nullopt)
      return w.build->reshape(x, w.build->integers(*numbers), zero);
  }
  return {};
}

/// `x` under the shape `to`, by one node with constant parameters.
ValueId view_as(Workspace& w, ValueId x, const Shape& to) {
  if (const std::optional<Shape>& from = w.facts[x].shape) {
    if (const std::optional<Ints> added = unit_axes(w, *from, to))
      if (const ValueId view = w.build->unsqueeze(x, *added)) return view;
    if (const std::optional<Ints> removed = unit_axes(w, to, *from))
      if (const ValueId view = w.build->squeeze(x, *removed)) return view;
  }
  return reshape_by_constant(w, x, to);
}

/// What a -1 beside a size of 0 is taken from.
Expr count_without_zeros(const Tensor& tensor) {
  Expr count = 1;
  for (const Expr size : tensor.sizes()) count = count * max(size, 1);
  return count;
}

/// Whether a Reshape's target would mean the same for `other`, which has as many elements as its input.
bool means_the_same_for(const Workspace& w, NodeId reshape, const Tensor& other) {
  const Tensor& x = w.facts[w.input(reshape)];
  const Tensor& target = w.facts[w.input(reshape, 1)];
  const auto lacks = [&](int64_t number) {
    return target.has_values() &&
           std::ranges::all_of(target.values, [&](Expr e) { return w.facts.scope().provably(ne(e, number)); });
  };
  if (w.match->zero(reshape) == Zero::CopiesSize) return lacks(0);
  if (lacks(0) || lacks(-1)) return true;
  return x.ranked() && other.ranked() &&
         (w.facts.scope().provably(gt(x.count(), 0)) ||
          w.provably_equal(count_without_zeros(x), count_without_zeros(other)));
}

}  // namespace

ValueId merge_views(Workspace& w, NodeId node) {
  const NodeId inner = w.producer(w.input(node));
  if (!inner || !is_view(w, inner)) return {};
  const ValueId x = w.input(inner);
  const ValueId result = w.output(node);
  if (w.same_shape(x, result)) return x;
  if (const std::optional<Shape>& to = w.facts[result].shape)
    if (const ValueId view = view_as(w, x, *to)) return view;
  if (w.match->form(node) != Form::Reshape || !means_the_same_for(w, node, w.facts[x])) return {};
  return w.build->reshape(x, w.input(node, 1), w.match->zero(node));
}

bool make_target_constant(Workspace& w, PassState& /*state*/, NodeId node) {
  if (w.match->form(node) != Form::Reshape || w.is_literal(w.input(node, 1))) return false;
  const std::optional<Shape>& to = w.facts[w.output(node)].shape;
  return to && w.replace(w.output(node), reshape_by_constant(w, w.input(node), *to));
}

bool remove_gated_view_pair(Workspace& w, PassState& /*state*/, NodeId node) {
  if (!w.is_gated(node) || !is_view(w, node)) return false;
  const NodeId inner = w.model[w.input(node)].producer;
  if (!inner || !is_view(w, inner) || !w.same_shape(w.input(inner), w.output(node))) return false;
  std::vector<NodeId> waited = *w.model[inner].after;
  for (const ValueId operand : w.model[inner].inputs.span().subspan(1)) {
    const NodeId source = w.model[operand].producer;
    if (!w.is_literal(operand) && w.is_gated(source)) return false;
    waited.insert(waited.end(), w.model[source].after->begin(), w.model[source].after->end());
  }
  // The node takes over what the inner one waited for, and is then a no-op like any other.
  for (const NodeId first : waited) w.rewriter.add_control_edge(first, node);
  w.rewriter.set_input(node, 0, w.input(inner));
  return w.replace(w.output(node), w.input(node));
}

}  // namespace sw
