#include "device/layout/neutral.h"

#include <algorithm>
#include <cmath>

#include "graph/attributes.h"

namespace sw {
namespace {

/// A single element broadcasts to any layout, and so stays as it is.
bool is_single(const DeviceGraph& work, ValueId value) { return !value || work.facts()[value].static_count() == 1; }

/// An operand of lower rank has the last of the names.
std::optional<Placement> at_rank(const Placement& placement, int rank) {
  if (placement.origin.empty()) return placement;
  if (rank > placement.origin.rank()) return std::nullopt;
  return Placement::of(placement.layout, placement.origin.last(rank), placement.groups);
}

/// Along an axis that is cut or joined to another, a size of 1 no longer repeats: it is padded, or runs out.
bool broadcast_survives(const Shape& operand, const IndexMap& result, Scope& scope) {
  const int missing = static_cast<int>(result.origin.size() - operand.size());
  for (int axis = 0; axis < result.origin.size(); ++axis) {
    const Expr size = axis < missing ? Expr(1) : operand[axis - missing];
    if (size != result.origin[axis] && !result.keeps_whole(axis) && !scope.provably_equal(size, result.origin[axis]))
      return false;
  }
  return true;
}

/// Operators with `f(0, ..., 0) == 0`.
bool maps_zeros_to_zero(std::string_view op) {
  static const HashSet<std::string_view> kOperators{
      "Identity",  "Dropout",    "Cast",       "Abs",       "Neg",
      "Sign",      "Floor",      "Ceil",       "Round",     "Rint",
      "Sqrt",      "Square",     "Erf",        "Sin",       "Tan",
      "Asin",      "Atan",       "Sinh",       "Tanh",      "Asinh",
      "Atanh",     "Expm1",      "Log1p",      "Relu",      "Relu6",
      "LeakyRelu", "PRelu",      "Elu",        "Selu",      "Celu",
      "Gelu",      "FastGelu",   "QuickGelu",  "HardSwish", "Swish",
      "Mish",      "Softsign",   "Add",        "AddV2",     "AddN",
      "Sum",       "Mean",       "Sub",        "Mul",       "SquaredDifference",
      "Max",       "Min",        "Maximum",    "Minimum",   "And",
      "Or",        "Xor",        "LogicalAnd", "LogicalOr", "BitwiseAnd",
      "BitwiseOr", "BitwiseXor", "Greater",    "Less",      "NotEqual",
      "Where",     "Select",     "SelectV2"};
  return kOperators.contains(op);
}

/// The value of a single element, if it is a known and finite number.
std::optional<double> known_number(const DeviceGraph& work, ValueId value) {
  const Tensor& tensor = work.facts()[value];
  if (tensor.static_count() != 1) return std::nullopt;
  if (const std::optional<Ints> integers = tensor.constant_values()) return static_cast<double>(integers->front());
  const auto reals = tensor.constant ? tensor.constant->reals() : std::nullopt;
  return reals && std::isfinite(reals->front()) ? std::optional(reals->front()) : std::nullopt;
}

bool clip_allows_zero(const DeviceGraph& work, const Node& node) {
  const auto limit = [&](size_t port, std::string_view name) -> std::optional<double> {
    if (port < node.inputs.size() && node.inputs[port]) return known_number(work, node.inputs[port]);
    return attribute_or(node, name, 0.0F);
  };
  return limit(1, "min").value_or(1) <= 0 && limit(2, "max").value_or(-1) >= 0;
}

}  // namespace

bool may_be_neutral(const DeviceGraph& work, NodeId id) {
  if (!work.has(id, Trait::Elementwise) || !work.computes(id)) return false;
  const Node& node = work.model()[id];
  const auto is_ranked = [&](ValueId value) { return !value || work.facts()[value].ranked(); };
  const auto is_present = [](ValueId value) { return static_cast<bool>(value); };
  return !is_single(work, node.outputs.front()) && is_ranked(node.outputs.front()) &&
         std::ranges::count_if(node.outputs, is_present) == 1 && std::ranges::all_of(node.inputs, is_ranked);
}

std::optional<NeutralUse> follow(const DeviceGraph& work, NodeId id, const Placement& neighbour) {
  const Node& node = work.model()[id];
  NeutralUse use{.inputs = SmallVector<Placement, 2>(node.inputs.size())};
  if (neighbour.is_plain()) return use;

  const int rank = work.facts()[node.outputs.front()].rank();
  const std::optional<Placement> output = at_rank(neighbour, rank);
  const DeviceView* result = output ? work.view(node.outputs.front(), *output) : nullptr;
  if (!result) return std::nullopt;
  if (result->may_have_padding && !work.target().rezeroes_padding && !keeps_padding_zero(work, id)) return std::nullopt;
  use.output = *output;

  // The result may have other blocks, as that of a Cast does, but the operands must line up with each other.
  std::optional<Blocks> blocks;
  for (size_t port = 0; port < node.inputs.size(); ++port) {
    if (is_single(work, node.inputs[port])) continue;
    const Shape& sizes = work.facts()[node.inputs[port]].sizes();
    if (sizes.size() > rank || !broadcast_survives(sizes, result->map, work.scope())) return std::nullopt;
    use.inputs[port] = at_rank(*output, static_cast<int>(sizes.size())).value();
    const DeviceView* operand = work.view(node.inputs[port], use.inputs[port]);
    if (!operand || operand->blocks != blocks.value_or(operand->blocks)) return std::nullopt;
    blocks = operand->blocks;
  }
  return use;
}

bool keeps_padding_zero(const DeviceGraph& work, NodeId id) {
  const Node& node = work.model()[id];
  if (node.op == "Clip" || node.op == "ClipByValue") return clip_allows_zero(work, node);
  if ((node.op == "Div" || node.op == "RealDiv") && node.inputs.size() == 2 && node.inputs[1])
    return known_number(work, node.inputs[1]).value_or(0) != 0;
  const auto is_harmless = [&](ValueId operand) {
    if (!operand || !is_single(work, operand)) return true;
    const std::optional<double> number = known_number(work, operand);
    return number && (*number == 0 || node.op == "Mul");
  };
  return maps_zeros_to_zero(node.op) && std::ranges::all_of(node.inputs, is_harmless);
}

}  // namespace sw
