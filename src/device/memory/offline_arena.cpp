#include "device/memory/offline_arena.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <tuple>
#include <utility>

#include "device/memory/offsets.h"
#include "device/memory/orders.h"
#include "support/error.h"
#include "support/text.h"

namespace sw {
namespace {

/// The runtime's planner takes quadratic time, and so does following it.
constexpr size_t kMaxArenaBuffers = 1U << 14U;

/// A tensor, or with no value a scratch buffer.
struct Tenant {
  ValueId value;
  int64_t bytes = 0;
  Tick first = 0;
  Tick last = 0;
  std::optional<int64_t> offset;
  ValueId alias_of;
};

class ArenaModel {
 public:
  ArenaModel(const DeviceGraph& work, const OfflinePlanning& runtime)
      : work_(work), model_(work.model()), runtime_(runtime) {}

  OfflineArena unplanned() {
    const std::vector<NodeId> order = model_[model_.main].nodes.to_vector();
    trace(order);
    return finish(order, lower_bound(blocks(Sharing::Apart).first));
  }

  OfflineArena best() {
    std::vector<std::vector<NodeId>> orders{model_[model_.main].nodes.to_vector()};
    const auto demand_of = [&](NodeId id) {
      const Ints scratch = scratch_of(id);
      return NodeDemand{
          std::accumulate(scratch.begin(), scratch.end(), int64_t{0}, checked_add),
          runtime_.sharing(work_.node_view(id)) == Sharing::View && !model_[model_[id].inputs[0]].initializer};
    };
    if (auto searched = search_order(work_, [&](ValueId value) { return bytes_of(value); }, demand_of))
      orders.push_back(std::move(*searched));
    std::optional<OfflineArena> best;
    for (const Sharing most : {Sharing::Apart, Sharing::View, Sharing::InPlace})
      for (const std::vector<NodeId>& order : orders)
        if (OfflineArena arena = planned(order, most); !best || arena.bytes < best->bytes) best = std::move(arena);
    return std::move(*best);
  }

 private:
  int64_t aligned(int64_t bytes) const {
    return checked_add(bytes, runtime_.alignment - 1) / runtime_.alignment * runtime_.alignment;
  }

  int64_t bytes_of(ValueId value) const {
    const Tensor& fact = work_.facts()[value];
    // The runtime also makes room for a branch that is not taken, and for a loop's values at their stored sizes.
    const bool is_main = model_[value].graph == model_.main;
    std::optional<Ints> shape = fact.reached ? fact.static_shape() : std::nullopt;
    if (!shape && !is_main) shape = runtime_.stored_shape(model_, value);
    const DType dtype = model_[value].declared ? model_[value].declared->dtype : fact.dtype;
    if (!shape || (bit_width(dtype) == 0 && dtype != DType::Resource))
      throw JobError(
          format("{} is {}, and {} needs one size for each tensor", quote(model_[value].name), fact, runtime_.runtime));
    const int64_t bits = bit_width(dtype);  // A handle takes none.
    return aligned(checked_add(std::accumulate(shape->begin(), shape->end(), bits, checked_mul), 7) / 8);
  }

  Ints scratch_of(NodeId id) const {
    Ints bytes = runtime_.scratch(work_.node_view(id));
    for (int64_t& each : bytes) each = aligned(std::max<int64_t>(each, 0));
    return bytes;
  }

  void trace(const std::vector<NodeId>& order) {
    tenants_.clear();
    tenant_of_.clear();
    now_ = 0;
    walk(model_.main, order);
    // The runtime follows no other entry point, and takes all their tensors to be live at once, at no time of ours.
    ++now_;
    for (const Function& entry : model_.functions) {
      define(model_[entry.body].inputs);
      for (const NodeId id : model_[entry.body].nodes) define(model_[id].outputs);
    }
    if (tenants_.size() > kMaxArenaBuffers)
      throw JobError(
          format("the model has more than {} buffers, which is the limit for an offline plan", kMaxArenaBuffers));
    int64_t all = 0;  // Every sum fits int64 if this one does.
    for (const Tenant& tenant : tenants_) all = checked_add(all, tenant.bytes);
  }

  /// A subgraph runs within its caller, whose operands stay live throughout.
  void walk(GraphId graph, std::span<const NodeId> nodes) {
    define(model_[graph].inputs);
    for (const NodeId id : nodes) {
      const Node& node = model_[id];
      const Tick start = ++now_;
      define(node.outputs);
      for (const int64_t bytes : scratch_of(id)) tenants_.push_back({.bytes = bytes, .first = start, .last = start});
      for (const GraphId subgraph : node.subgraphs()) {
        ++now_;
        walk(subgraph, model_[subgraph].nodes);
      }
      use(node.inputs);
      use(node.outputs);
    }
    use(model_[graph].outputs);
    // What the caller reads afterwards must not pass for an operand that is done with.
    if (graph != model_.main) return;
    ++now_;
    use(model_[graph].outputs);
  }

  void define(std::span<const ValueId> values) {
    for (const ValueId value : values) {
      if (!value) continue;
      tenant_of_.emplace(value, tenants_.size());
      tenants_.push_back({value, bytes_of(value), now_, now_});
    }
  }

  void use(std::span<const ValueId> values) {
    for (const ValueId value : values)
      if (const auto found = tenant_of_.find(value); found != tenant_of_.end()) tenants_[found->second].last = now_;
  }

  bool is_ours(const Tenant& tenant) const { return tenant.value && model_[tenant.value].graph == model_.main; }

  /// The operand whose bytes a tensor can share. `last_of` gives the last tick of an operand's block.
  ValueId host_of(const Tenant& tenant, Sharing most, FunctionRef<Tick(ValueId)> last_of) const {
    const NodeId id = is_ours(tenant) ? model_[tenant.value].producer : NodeId();
    const Sharing sharing = id ? runtime_.sharing(work_.node_view(id)) : Sharing::Apart;
    if (sharing == Sharing::Apart || sharing > most) return {};
    const SmallVector<ValueId>& operands = model_[id].inputs;
    if (sharing == Sharing::View) return tenant_of_.contains(operands[0]) ? operands[0] : ValueId();
    const Tensor& result = work_.facts()[tenant.value];
    const auto found = std::ranges::find_if(operands, [&](ValueId operand) {
      return tenant_of_.contains(operand) && last_of(operand) == tenant.first &&
             work_.facts()[operand].dtype == result.dtype && work_.facts()[operand].shape == result.shape;
    });
    return found == operands.end() ? ValueId() : *found;
  }

  /// By their first ticks, and the block of each tenant.
  std::pair<std::vector<Block>, std::vector<size_t>> blocks(Sharing most) {
    std::vector<Block> found;
    std::vector<size_t> block_of;
    const auto block_with = [&](ValueId value) { return block_of[tenant_of_.at(value)]; };
    for (Tenant& tenant : tenants_) {
      tenant.alias_of = host_of(tenant, most, [&](ValueId value) { return found[block_with(value)].last; });
      block_of.push_back(tenant.alias_of ? block_with(tenant.alias_of) : found.size());
      if (!tenant.alias_of) found.push_back({.first = tenant.first});
      Block& block = found[block_of.back()];
      block.bytes = std::max(block.bytes, tenant.bytes);
      block.last = std::max(block.last, tenant.last);
    }
    return {std::move(found), std::move(block_of)};
  }

  int64_t lower_bound(std::span<const Block> all) const {
    std::vector<int64_t> live(now_ + 2);
    for (const Block& block : all) {
      live[block.first] += block.bytes;
      live[block.last + 1] -= block.bytes;
    }
    std::partial_sum(live.begin(), live.end(), live.begin());
    return std::ranges::max(live);
  }

  /// What the runtime places is laid out too, so that room is left for it.
  OfflineArena planned(const std::vector<NodeId>& order, Sharing most) {
    trace(order);
    const auto [all, block_of] = blocks(most);
    const int64_t bound = lower_bound(all);
    const Arena arena = lay_out_arena(all, bound);
    for (size_t i = 0; i < tenants_.size(); ++i)
      if (is_ours(tenants_[i])) tenants_[i].offset = arena.offsets[block_of[i]];
    return finish(order, bound);
  }

  /// The runtime takes the largest first, and of equal ones the last in its list: the file's tensors, then scratch.
  std::vector<size_t> runtime_order() const {
    const auto key = [&](size_t index) {
      const ValueId value = tenants_[index].value;
      const auto place = value ? std::pair(model_[model_[value].graph].source.data(), model_[value].entry)
                               : std::pair<const char*, uint32_t>();
      return std::tuple(tenants_[index].bytes, !value, place, index);
    };
    std::vector<size_t> order(tenants_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, std::greater(), key);
    return order;
  }

  int64_t lowest_free_offset(const Tenant& tenant) const {
    std::vector<std::pair<int64_t, int64_t>> taken;
    for (const Tenant& other : tenants_)
      if (other.offset && other.first <= tenant.last && tenant.first <= other.last)
        taken.emplace_back(*other.offset, *other.offset + other.bytes);
    std::ranges::sort(taken);
    int64_t offset = 0;
    for (const auto& [start, end] : taken) {
      if (start - offset >= tenant.bytes) break;
      offset = std::max(offset, end);
    }
    return offset;
  }

  OfflineArena finish(const std::vector<NodeId>& order, int64_t bound) {
    for (const size_t index : runtime_order())
      if (!tenants_[index].offset) tenants_[index].offset = lowest_free_offset(tenants_[index]);
    OfflineArena arena{.order = order, .lower_bound_bytes = bound};
    for (const Tenant& tenant : tenants_) {
      arena.bytes = std::max(arena.bytes, tenant.offset.value() + tenant.bytes);
      if (is_ours(tenant)) arena.places.push_back({tenant.value, *tenant.offset, tenant.bytes, tenant.alias_of});
      if (tenant.alias_of && !work_.has(model_[tenant.value].producer, Trait::View)) ++arena.in_place_nodes;
    }
    return arena;
  }

  const DeviceGraph& work_;
  const Model& model_;
  const OfflinePlanning& runtime_;
  std::vector<Tenant> tenants_;  ///< By their first ticks.
  HashMap<ValueId, size_t> tenant_of_;
  Tick now_ = 0;
};

}  // namespace

OfflineArena runtime_arena(const DeviceGraph& work, const OfflinePlanning& runtime) {
  return ArenaModel(work, runtime).unplanned();
}

OfflineArena best_arena(const DeviceGraph& work, const OfflinePlanning& runtime) {
  return ArenaModel(work, runtime).best();
}

}  // namespace sw
