#include "device/memory/plan.h"

#include <algorithm>

#include "device/memory/footprint.h"
#include "device/memory/offsets.h"
#include "device/memory/orders.h"
#include "device/memory/session.h"
#include "graph/frames.h"

namespace sw {
namespace {

/// A session gets a tenth more than its peak. Its runtime holds freed buffers for later tensors, and merges equal
/// nodes, whose results then live longer. Neither is followed, and both only ever add.
constexpr int64_t kSessionMarginDivisor = 10;

/// Each node as late as possible: just before the first that needs it. Nodes with effects keep their order.
std::vector<NodeId> order_on_demand(const DeviceGraph& work) {
  const Model& model = work.model();
  const SmallVector<NodeId>& nodes = model[model.main].nodes;
  IdVector<NodeId, bool> is_needed(model.nodes.size(), false);
  for (const NodeId id : nodes) {
    if (starts_back_edge(model, id)) return nodes.to_vector();
    for (const NodeId earlier : work.predecessors(id)) is_needed[earlier] = true;
  }

  std::vector<NodeId> roots = nodes.to_vector();
  std::erase_if(roots, [&](NodeId id) { return is_needed[id] && !work.may_have_effects(id); });
  return depth_first(model, roots, [&](NodeId id) { return work.predecessors(id); });
}

class Planner {
 public:
  Planner(const DeviceGraph& work, const Assignment& assignment)
      : work_(work), model_(work.model()), assignment_(assignment), footprints_(work) {}

  Plan run() {
    Plan plan = rules().allocator == Allocator::Session ? in_session() : in_arena();
    add_up_outside(plan);
    plan.has_skipped_contents = footprints_.has_skipped_contents();
    return plan;
  }

 private:
  Plan in_session() {
    Buffers buffers = sized_buffers();
    session_ = session_memory(work_, buffers, footprints_);
    Plan plan{.lifetimes = session_lifetimes(work_, assignment_, std::move(buffers), *session_)};
    plan.lower_bound_bytes = plan.lifetimes.live[plan.lifetimes.peak()];
    plan.arena_bytes = checked_add(plan.lower_bound_bytes, plan.lower_bound_bytes / kSessionMarginDivisor);
    return plan;
  }

  Plan in_arena() {
    Plan plan{.lifetimes = best_lifetimes()};
    const Lifetimes& lifetimes = plan.lifetimes;
    plan.lower_bound_bytes = lifetimes.live[lifetimes.peak()];
    const Arena arena = lay_out_arena(lifetimes.blocks, plan.lower_bound_bytes);
    plan.arena_bytes = arena.bytes;
    plan.offsets.resize(lifetimes.buffers.size());
    for (size_t i = 0; i < lifetimes.blocks.size(); ++i) plan.offsets[lifetimes.blocks[i].owner] = arena.offsets[i];
    return plan;
  }

  Lifetimes best_lifetimes() {
    const Buffers buffers = sized_buffers();
    Lifetimes best = trace_lifetimes(work_, assignment_, model_[model_.main].nodes.to_vector(), buffers);
    const auto try_order = [&](std::vector<NodeId> order) {
      if (order == best.order) return;
      Lifetimes other = trace_lifetimes(work_, assignment_, std::move(order), buffers);
      if (other.live[other.peak()] < best.live[best.peak()]) best = std::move(other);
    };
    try_order(order_on_demand(work_));
    // The search knows nothing of conversions or of work in place, so its order is only one more to try.
    const auto bytes_of = [&](ValueId value) { return buffers[BufferId(value.index())].bytes; };
    const auto demand_of = [&](NodeId id) { return NodeDemand{.is_view = work_.has(id, Trait::View)}; };
    if (std::optional<std::vector<NodeId>> searched = search_order(work_, bytes_of, demand_of))
      try_order(std::move(*searched));
    return best;
  }

  Buffers sized_buffers() {
    Buffers buffers(model_.values.size());
    for (const ValueId value : model_.values.ids()) buffers[BufferId(value.index())].value = value;
    for (const Conversion& conversion : assignment_.conversions) buffers.add({.value = conversion.value});

    const auto list = [&](ValueId value, const Placement& placement) {
      Buffer& buffer = buffers[buffer_of(work_, assignment_, value, placement)];
      buffer.is_listed = true;
      if (work_.facts()[value].reached) buffer.bytes = rules().tensor_bytes(footprints_.most_bytes(value, placement));
    };
    const auto list_copies = [&](ValueId value) {
      const bool is_main = model_[value].graph == model_.main;
      if (work_.is_constant(value) || (!is_main && !work_.facts()[value].reached)) return;
      const bool is_outside = work_.lifespan(value) == Lifespan::Variable || (is_main && work_.is_graph_input(value));
      if (!is_outside) list(value, assignment_.written(value));
      for (const Conversion& conversion : assignment_.conversions_of(value)) list(value, conversion.to);
    };
    for (const NodeId id : work_.nodes())
      for (const ValueId output : model_[id].outputs)
        if (output) list_copies(output);
    for (const GraphId graph : work_.graphs())
      for (const ValueId input : model_[graph].inputs) list_copies(input);
    return buffers;
  }

  /// Only what a run reads counts: not a weight as it was before it was packed or folded.
  void add_up_outside(Plan& plan) {
    const Buffers& buffers = plan.lifetimes.buffers;
    for (const BufferId id : buffers.ids()) {
      const Buffer& buffer = buffers[id];
      if (buffer.is_listed || !buffer.is_read) continue;
      const int64_t bytes = std::max(footprints_.most_bytes(buffer.value, placement_of(work_, assignment_, id)),
                                     session_ ? session_->bytes[buffer.value] : 0);
      const Lifespan lifespan = work_.lifespan(buffer.value);
      if (lifespan == Lifespan::Variable) {
        plan.variable_bytes = checked_add(plan.variable_bytes, rules().variable_bytes(bytes));
      } else if (work_.facts()[buffer.value].reached) {
        int64_t& total = lifespan == Lifespan::Constant ? plan.weight_bytes : plan.input_bytes;
        total = checked_add(total, rules().aligned(rules().tensor_bytes(bytes)));
      }
    }
    plan.total_bytes =
        checked_narrow(Wide{plan.arena_bytes} + plan.weight_bytes + plan.variable_bytes + plan.input_bytes);
  }

  const MemoryRules& rules() const { return work_.target().memory; }

  const DeviceGraph& work_;
  const Model& model_;
  const Assignment& assignment_;
  Footprints footprints_;
  std::optional<SessionMemory> session_;
};

}  // namespace

Plan make_plan(const DeviceGraph& work, const Assignment& assignment) { return Planner(work, assignment).run(); }

}  // namespace sw
