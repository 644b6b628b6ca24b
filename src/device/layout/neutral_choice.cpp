#include "device/layout/neutral_choice.h"

#include <algorithm>

#include "device/layout/min_cut.h"
#include "device/layout/neutral.h"
#include "support/disjoint_sets.h"

namespace sw {
namespace {

using Placements = SmallVector<Placement, 2>;
using Vertex = FlowNetwork::Vertex;

constexpr double kMaxCost = 0x1p40;
constexpr size_t kMaxPlacements = 8;
constexpr int kMaxRounds = 3;

void add_once(Placements& list, const Placement& placement) {
  if (std::ranges::find(list, placement) == list.end()) list.push_back(placement);
}

/// A neutral node's use of a tensor, as it is and as it would be after a move.
struct TensorUse {
  ValueId value;
  Vertex node;
  Placement now;
  Placement moved;
};

class Chooser {
 public:
  Chooser(const DeviceGraph& work, Assignment& assignment, Permission permits)
      : work_(work), model_(work.model()), assignment_(assignment), permits_(permits) {}

  void run(std::span<const NodeId> neutral) {
    for (const NodeId id : neutral) follow_operands(id);
    collect_fixed_uses(neutral);
    for (const std::vector<NodeId>& region : regions(neutral)) improve(region);
  }

 private:
  /// Constants are packed ahead of time, so they cost nothing.
  bool has_cost(ValueId value) const { return value && !work_.is_constant(value); }
  ValueId output_of(NodeId id) const { return model_[id].outputs.front(); }

  int64_t cost(ValueId value) {
    const DeviceView* view = work_.view(value, {});
    if (!view) return 1;
    auto [entry, is_new] = costs_.try_emplace(view, 0);
    if (!is_new) return entry->second;
    const double bytes = nominal_bytes(view->shape, view->dtype, work_.scope());
    return entry.value() = static_cast<int64_t>(std::clamp(bytes, 1.0, kMaxCost));
  }

  std::optional<NeutralUse> use_under(NodeId id, const Placement& placement) const {
    std::optional<NeutralUse> use = follow(work_, id, placement);
    if (!use || !permits_(output_of(id), use->output)) return std::nullopt;
    for (size_t port = 0; port < use->inputs.size(); ++port)
      if (!permits_(model_[id].inputs[port], use->inputs[port])) return std::nullopt;
    return use;
  }

  void adopt(NodeId id, const NeutralUse& use) {
    assignment_.written(output_of(id)) = use.output;
    for (size_t port = 0; port < use.inputs.size(); ++port) assignment_.read(id, port) = use.inputs[port];
  }

  /// Ties later stay this way, so that a tensor leaves its device layout as late as it can.
  void follow_operands(NodeId id) {
    for (const ValueId input : model_[id].inputs) {
      if (!input || assignment_.written(input).is_plain()) continue;
      if (const std::optional<NeutralUse> use = use_under(id, assignment_.written(input))) return adopt(id, *use);
    }
  }

  /// The placements that tensors are held in whatever the neutral nodes do.
  void collect_fixed_uses(std::span<const NodeId> neutral) {
    fixed_.resize(model_.values.size());
    IdVector<NodeId, bool> is_neutral(model_.nodes.size(), false);
    for (const NodeId id : neutral) is_neutral[id] = true;
    for (const ValueId value : model_.values.ids())
      if (const NodeId producer = model_[value].producer; !producer || !is_neutral[producer])
        fixed_[value].push_back(assignment_.written(value));
    for (const NodeId id : work_.nodes()) {
      if (is_neutral[id] || work_.has(id, Trait::ShapeQuery)) continue;
      for (size_t port = 0; port < model_[id].inputs.size(); ++port)
        if (const ValueId input = model_[id].inputs[port]) add_once(fixed_[input], assignment_.read(id, port));
    }
    for (const GraphId graph : work_.graphs())
      for (const ValueId result : results_of(work_, graph))
        add_once(fixed_[result], assignment_.returned(graph, result));
  }

  /// Groups of neutral nodes that share tensors. What one group chooses costs no other anything.
  std::vector<std::vector<NodeId>> regions(std::span<const NodeId> neutral) const {
    DisjointSets<ValueId> sets(model_.values.size());
    for (const NodeId id : neutral)
      for (const ValueId input : model_[id].inputs)
        if (has_cost(input)) sets.unite(input, output_of(id));
    HashMap<ValueId, size_t> index;
    std::vector<std::vector<NodeId>> groups;
    for (const NodeId id : neutral) {
      const auto [entry, is_new] = index.try_emplace(sets.find(output_of(id)), groups.size());
      if (is_new) groups.emplace_back();
      groups[entry->second].push_back(id);
    }
    return groups;
  }

  void improve(const std::vector<NodeId>& region) {
    Placements candidates{Placement()};
    const auto offer = [&](ValueId value) {
      for (const Placement& placement : fixed_[value])
        if (candidates.size() < kMaxPlacements) add_once(candidates, placement);
    };
    for (const NodeId id : region) {
      offer(output_of(id));
      for (const ValueId input : model_[id].inputs)
        if (has_cost(input)) offer(input);
    }
    if (candidates.size() == 1) return;
    for (int round = 0; round < kMaxRounds; ++round) {
      bool has_moved = false;
      for (const Placement& placement : candidates) has_moved |= expand(region, placement);
      if (!has_moved) break;
    }
  }

  /// Moves to `placement` the fewest nodes that save the most. A node on the source's side of the cut moves.
  bool expand(const std::vector<NodeId>& region, const Placement& placement) {
    FlowNetwork network;
    std::vector<TensorUse> uses;
    std::vector<std::pair<NodeId, Vertex>> movable;
    for (const NodeId id : region) {
      const Vertex vertex = network.add_vertex();
      const Placement& output = assignment_.written(output_of(id));
      const std::optional<NeutralUse> moved = output == placement ? std::nullopt : use_under(id, placement);
      if (moved) movable.emplace_back(id, vertex);
      uses.push_back({output_of(id), vertex, output, moved ? moved->output : output});
      for (size_t port = 0; port < model_[id].inputs.size(); ++port) {
        const Placement& now = assignment_.read(id, port);
        if (const ValueId input = model_[id].inputs[port]; has_cost(input))
          uses.push_back({input, vertex, now, moved ? moved->inputs[port] : now});
      }
    }
    if (movable.empty()) return false;

    std::ranges::sort(uses, {}, &TensorUse::value);
    for (auto first = uses.begin(); first != uses.end();) {
      const auto last =
          std::find_if(first, uses.end(), [&](const TensorUse& use) { return use.value != first->value; });
      add_costs(network, {first, last});
      first = last;
    }
    const std::optional<std::vector<bool>> moves = network.source_side();
    std::erase_if(movable, [&](const auto& entry) { return !moves || !(*moves)[entry.second]; });
    for (const auto& [id, vertex] : movable) adopt(id, use_under(id, placement).value());
    return !movable.empty();
  }

  /// For each placement of one tensor: its cost is paid if any of its present users stays, or any future one moves.
  void add_costs(FlowNetwork& network, std::span<const TensorUse> uses) {
    const ValueId value = uses.front().value;
    Placements placements;
    for (const TensorUse& use : uses) {
      add_once(placements, use.now);
      add_once(placements, use.moved);
    }
    for (const Placement& placement : placements) {
      const bool is_held = std::ranges::find(uses, placement, &TensorUse::now) != uses.end();
      const bool is_offered = std::ranges::find(uses, placement, &TensorUse::moved) != uses.end();
      if ((is_held && is_offered) || std::ranges::find(fixed_[value], placement) != fixed_[value].end()) continue;
      const Vertex copy = network.add_vertex();
      network.add_edge(is_held ? FlowNetwork::kSource : copy, is_held ? copy : FlowNetwork::kSink, cost(value));
      for (const TensorUse& use : uses) {
        if (use.now == placement) network.add_edge(copy, use.node, FlowNetwork::kUnlimited);
        if (use.moved == placement) network.add_edge(use.node, copy, FlowNetwork::kUnlimited);
      }
    }
  }

  const DeviceGraph& work_;
  const Model& model_;
  Assignment& assignment_;
  Permission permits_;
  IdVector<ValueId, Placements> fixed_;
  HashMap<const DeviceView*, int64_t> costs_;
};

}  // namespace

void choose_for_neutral_nodes(const DeviceGraph& work, std::span<const NodeId> neutral, Assignment& assignment,
                              Permission permits) {
  Chooser(work, assignment, permits).run(neutral);
}

}  // namespace sw
