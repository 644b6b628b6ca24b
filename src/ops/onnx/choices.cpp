#include "ops/onnx/choices.h"

#include <algorithm>
#include <vector>

#include "analysis/sweep.h"
#include "ops/rules/elements.h"
#include "ops/rules/elementwise.h"

namespace sw::onnx {
namespace {

constexpr int kMaxReplayDepth = 16;
constexpr int kMaxReplaySteps = 64;

/// The condition holds just where `subject < bound`, or just where it does not.
struct Threshold {
  ValueId subject;
  Expr bound;
  bool holds_below;
};

std::optional<Threshold> threshold_of(Op& op, ValueId condition) {
  const NodeId producer = op.model()[condition].producer;
  if (!producer) return std::nullopt;
  const Node& node = op.model()[producer];
  const bool is_less = node.op == "Less" || node.op == "LessOrEqual";
  if (!node.domain.empty() || node.inputs.size() != 2 ||
      (!is_less && node.op != "Greater" && node.op != "GreaterOrEqual"))
    return std::nullopt;
  for (const int side : {0, 1}) {
    if (!node.inputs[side] || !node.inputs[1 - side]) break;
    const Tensor& other = op.facts()[node.inputs[1 - side]];
    const ElementRange number = is_integer(other.dtype) ? op.range(other) : ElementRange();
    if (!number.low || number.low != number.high) continue;
    const bool holds_below = is_less == (side == 0);
    const bool equal_is_below = holds_below == node.op.ends_with("OrEqual");
    return Threshold{node.inputs[side], *number.low + (equal_is_below ? 1 : 0), holds_below};
  }
  return std::nullopt;
}

/// Lists, in order, the elementwise nodes that lead from one value to another.
struct ElementwisePath {
  Op& op;
  ValueId from;
  std::vector<NodeId> nodes;
  int steps = 0;

  bool reaches(ValueId value, int depth = 0) {
    if (value == from) return true;
    const NodeId node = value ? op.model()[value].producer : NodeId();
    if (!node || depth == kMaxReplayDepth || ++steps > kMaxReplaySteps) return false;
    if (std::ranges::count(nodes, node) > 0) return true;
    const OpDef* def = Sweep::of(op).table().find(op.model(), node);
    // A Where on the way would start replays of its own, and so on.
    if (!def || !def->is(Trait::Elementwise) || op.model()[node].op == "Where") return false;
    bool is_reached = false;
    for (const ValueId input : op.model()[node].inputs) is_reached = reaches(input, depth + 1) || is_reached;
    if (is_reached) nodes.push_back(node);
    return is_reached;
  }
};

ElementRange range_when(Op& op, const Threshold& threshold, bool is_below, ValueId side) {
  ElementRange result = op.range(op.facts()[side]);
  ElementwisePath path{op, threshold.subject};
  if (!path.reaches(side)) return result;

  const ElementRange whole = op.range(op.facts()[threshold.subject]);
  Tensor part = op.facts()[threshold.subject].like();
  part.range = {whole.low, whole.high};
  if (is_below)
    part.range.high = threshold.bound - 1;
  else
    part.range.low = threshold.bound;
  Sweep::of(op).replay(threshold.subject, std::move(part), path.nodes, [&] {
    const Bounds bounds = rules::bounds_of(op, op.range(op.facts()[side]));
    const Bounds both = meet(bounds, rules::bounds_of(op, result));
    if (!both.is_empty()) result = {both.low(), both.high()};
  });
  return result;
}

}  // namespace

Tensor where(Op& op) {
  Tensor result = rules::where(op, op.input(0), op.input(1), op.input(2));
  if (!is_integer(result.dtype) || !result.values.empty() || result.range.attained) return result;
  const std::span<const ValueId> inputs = op.node().inputs;
  const std::optional<Threshold> threshold = threshold_of(op, inputs[0]);
  if (!threshold) return result;
  const ElementRange if_true = range_when(op, *threshold, threshold->holds_below, inputs[1]);
  const ElementRange if_false = range_when(op, *threshold, !threshold->holds_below, inputs[2]);
  const ElementRange chosen = rules::hull(op, if_true, if_false);
  // An end that was known may be an expression, which says more than the number that bounds it.
  if (chosen.low && !(result.range.low && op.provably(ge(*result.range.low, *chosen.low))))
    result.range.low = chosen.low;
  if (chosen.high && !(result.range.high && op.provably(le(*result.range.high, *chosen.high))))
    result.range.high = chosen.high;
  return result;
}

}  // namespace sw::onnx
