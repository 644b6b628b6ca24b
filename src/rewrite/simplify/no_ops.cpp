#include <algorithm>
#include <cmath>

#include "rewrite/simplify/passes.h"

namespace sw {
namespace {

/// Looking further would read weights for nothing.
constexpr int64_t kMaxNeutralElements = 4096;

/// Whether every element is exactly `number`, so that -0.0 is not 0.0.
bool is_filled_with(const Tensor& fact, double number) {
  if (!fact.constant || fact.constant->count() > kMaxNeutralElements) return false;
  if (const std::optional<Ints> integers = fact.constant->integers())
    return std::ranges::all_of(*integers, [&](int64_t x) { return static_cast<double>(x) == number; });
  const std::optional<std::vector<double>> reals = fact.constant->reals();
  return reals &&
         std::ranges::all_of(*reals, [&](double x) { return x == number && std::signbit(x) == std::signbit(number); });
}

/// The operand that arithmetic with a neutral element leaves as it is.
ValueId other_than_neutral(const Workspace& w, NodeId node, double neutral, bool commutes) {
  if (is_filled_with(w.facts[w.input(node, 1)], neutral)) return w.input(node, 0);
  return commutes && is_filled_with(w.facts[w.input(node, 0)], neutral) ? w.input(node, 1) : ValueId();
}

bool slices_forward(const Workspace& w, NodeId node) {
  const std::optional<std::vector<AxisSlice>> slices = w.match->slices(node);
  return slices && std::ranges::all_of(*slices, [&](const AxisSlice& slice) {
           return slice.step > 0 || w.facts[w.input(node)].size(static_cast<int>(slice.axis)) == 1;
         });
}

bool never_crops(const std::optional<Padding>& padding) { return padding && !padding->crops(); }

/// The input that output 0 equals, provided that the two have the same shape.
ValueId kept_if_same_shape(const Workspace& w, NodeId node, Form form) {
  const ValueId data = w.input(node);
  switch (form) {
    case Form::Expand:
    case Form::Tile: return data;
    case Form::Split: return w.model[node].outputs.size() == 1 ? data : ValueId();
    case Form::Slice: return slices_forward(w, node) ? data : ValueId();
    case Form::Pad: return never_crops(w.match->padding(node)) ? data : ValueId();
    // Adding 0.0 would turn -0.0 into 0.0.
    case Form::Add: return other_than_neutral(w, node, -0.0, true);
    case Form::Sub: return other_than_neutral(w, node, 0, false);
    case Form::Mul: return other_than_neutral(w, node, 1, true);
    case Form::Div: return other_than_neutral(w, node, 1, false);
    case Form::Where:
      if (is_filled_with(w.facts[data], 1)) return w.input(node, 1);
      return is_filled_with(w.facts[data], 0) ? w.input(node, 2) : ValueId();
    default: return is_view(w, node) ? data : ValueId();
  }
}

bool drop_empty_operands(Workspace& w, NodeId node) {
  const std::optional<Concatenation> concat = w.match->concatenation(node);
  if (!concat) return false;
  SmallVector<ValueId> kept;
  for (size_t i = 0; i < concat->count; ++i) {
    const Tensor& part = w.facts[w.input(node, i)];
    if (!part.ranked() || part.rank() <= concat->axis || part.size(static_cast<int>(concat->axis)) != 0)
      kept.push_back(w.input(node, i));
  }
  if (kept.size() == 1 && (concat->count == 1 || w.same_shape(kept[0], w.output(node))))
    return w.replace(w.output(node), kept[0]);
  return kept.size() > 1 && kept.size() < concat->count &&
         w.replace(w.output(node), w.build->concat(kept, concat->axis));
}

/// The Assert's own requirement makes its condition true, so it is needless only if it added none,
/// now or before an earlier rewrite.
bool remove_proved_assert(Workspace& w, NodeId node) {
  const Facts& facts = w.facts.analysed();
  if (w.facts[w.input(node)].constant_values() != Ints{1} || w.is_gated(node)) return false;
  if (std::ranges::any_of(facts.requirements, [&](const Requirement& r) { return !r.node || r.node == node; }))
    return false;
  w.rewriter.move_followers(node, {});
  w.rewriter.erase(node);
  return true;
}

}  // namespace

bool is_view(const Workspace& w, NodeId node) {
  const Form form = w.match->form(node);
  if (form != Form::Transpose) {
    const bool must_stay = form == Form::Frame || form == Form::Switch || form == Form::Merge;
    return !must_stay && w.model[node].outputs.size() == 1 && w.is(node, Trait::View) && !w.is(node, Trait::Impure) &&
           w.facts[w.input(node)].dtype == w.facts[w.output(node)].dtype;
  }
  std::optional<Ints> order = w.match->permutation(node);
  if (!order) return false;
  const Tensor& data = w.facts[w.input(node)];
  const auto moved = std::remove_if(order->begin(), order->end(),
                                    [&](int64_t axis) { return data.size(static_cast<int>(axis)) == 1; });
  return std::is_sorted(order->begin(), moved);
}

bool remove_no_op(Workspace& w, PassState& /*state*/, NodeId node) {
  const Form form = w.match->form(node);
  if (form == Form::Assert) return remove_proved_assert(w, node);
  if (form == Form::Concat) return drop_empty_operands(w, node);
  const ValueId result = w.output(node);
  if (!result || (!w.rewriter.is_used(result) && w.model[node].outputs.size() > 1)) return false;
  if (form == Form::Identity || form == Form::Inert) return w.replace(result, w.input(node));
  if (form == Form::Cast) {
    const DType dtype = w.facts[result].dtype;
    return dtype != DType::Unknown && dtype == w.facts[w.input(node)].dtype && w.replace(result, w.input(node));
  }
  const ValueId kept = kept_if_same_shape(w, node, form);
  return kept && w.same_shape(kept, result) && w.replace(result, kept);
}

}  // namespace sw
