#include "device/layout/neutral.h"

#include <algorithm>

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
  if (result->may_have_padding && !work.target().rezeroes_padding && !work.passes(id, &Properties::keeps_zeros))
    return std::nullopt;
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

}  // namespace sw
