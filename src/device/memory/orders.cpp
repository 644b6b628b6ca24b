#include "device/memory/orders.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "graph/frames.h"

namespace sw {
namespace {

constexpr size_t kMaxSearchedNodes = 4096;
constexpr size_t kMaxSets = 128;
/// The sets that are kept over the whole search, and the operands and readers that it may look at.
constexpr size_t kSetBudget = 1U << 14U;
constexpr int64_t kVisitBudget = int64_t{1} << 23U;

/// One node, after any that only make its constant operands.
struct Task {
  std::vector<NodeId> nodes;
  std::vector<uint32_t> needs, followers;
  std::vector<uint32_t> reads;  ///< Of `Held`, each once.
  int64_t taken = 0;            ///< While it runs, beyond its operands.
  int64_t kept = 0;             ///< Of those, what is still live afterwards.
};

/// The bytes of a value and its views.
struct Held {
  int64_t bytes = 0;
  std::optional<uint32_t> writer;
  std::vector<uint32_t> readers;
  bool is_returned = false;
};

void add_once(std::vector<uint32_t>& sorted, uint32_t item) {
  const auto place = std::ranges::lower_bound(sorted, item);
  if (place == sorted.end() || *place != item) sorted.insert(place, item);
}

class OrderSearch {
 public:
  OrderSearch(const DeviceGraph& work, FunctionRef<int64_t(ValueId)> bytes_of,
              FunctionRef<NodeDemand(NodeId)> demand_of)
      : model_(work.model()) {
    const Graph& main = model_[model_.main];
    for (const ValueId input : main.inputs)
      if (!model_[input].producer) hold(input, bytes_of(input), std::nullopt);
    HashMap<NodeId, uint32_t> task_of;
    std::optional<uint32_t> last_effect;
    for (const NodeId id : main.nodes) {
      const auto index = static_cast<uint32_t>(tasks_.size());
      const NodeDemand demand = demand_of(id);
      Task task{.nodes = {id}, .taken = demand.scratch};
      for (const NodeId earlier : work.predecessors(id)) add_once(task.needs, task_of.at(earlier));
      if (work.may_have_effects(id)) {
        if (last_effect) add_once(task.needs, *last_effect);
        last_effect = index;
      }
      for (const ValueId value : work.reads(id))
        if (const auto held = held_of_.find(value); held != held_of_.end()) add_once(task.reads, held->second);
      for (const ValueId output : model_[id].outputs) {
        if (!output) continue;
        if (!demand.is_view || model_[output].port != 0 || model_[id].inputs.empty())
          hold(output, bytes_of(output), index);
        else if (const auto viewed = held_of_.find(model_[id].inputs[0]); viewed != held_of_.end())
          held_of_.emplace(output, uint32_t{viewed->second});
      }
      for (const uint32_t held : task.reads) held_[held].readers.push_back(index);
      for (const uint32_t earlier : task.needs) tasks_[earlier].followers.push_back(index);
      task_of.emplace(id, index);
      tasks_.push_back(std::move(task));
    }
    for (const ValueId output : work.facts().outputs)
      if (const auto held = held_of_.find(output); held != held_of_.end()) held_[held->second].is_returned = true;
    add_up();
  }

  std::optional<std::vector<NodeId>> run() {
    const int64_t in_file = peak_in_file_order();
    const int64_t floor = largest_step();
    if (in_file <= floor) return std::nullopt;
    attach_sources();
    const size_t width = std::clamp<size_t>(kSetBudget / tasks_.size(), 1, kMaxSets);
    std::vector<Set> sets{start(floor)};
    while (!sets.empty() && !sets.front().ready.empty() && visits_ < kVisitBudget) sets = grown(sets, width, in_file);
    if (sets.empty() || !sets.front().ready.empty()) return std::nullopt;

    std::vector<NodeId> order;
    for (std::optional<uint32_t> at = sets.front().trail; at; at = trails_[*at].before)
      order.insert(order.end(), tasks_[trails_[*at].task].nodes.rbegin(), tasks_[trails_[*at].task].nodes.rend());
    std::ranges::reverse(order);
    return order;
  }

 private:
  /// The tasks that have run, with the best order that is known for them.
  struct Set {
    std::vector<bool> has_run;
    std::vector<uint32_t> ready;
    uint64_t key = 0;
    int64_t peak = 0;
    int64_t live = 0;
    std::optional<uint32_t> trail;
  };
  struct Trail {
    uint32_t task;
    std::optional<uint32_t> before;
  };
  struct Move {
    int64_t peak, live;
    uint32_t task, set;

    auto operator<=>(const Move&) const = default;
  };

  void hold(ValueId value, int64_t bytes, std::optional<uint32_t> writer) {
    held_of_.emplace(value, static_cast<uint32_t>(held_.size()));
    held_.push_back({bytes, writer});
  }

  void add_up() {
    int64_t all = 0;  // Every sum fits int64 if this one does.
    for (const Task& task : tasks_) all = checked_add(all, task.taken);
    for (const Held& held : held_) {
      all = checked_add(all, held.bytes);
      const int64_t kept = held.is_returned || !held.readers.empty() ? held.bytes : 0;
      if (held.writer) tasks_[*held.writer].taken += held.bytes;
      (held.writer ? tasks_[*held.writer].kept : live_at_start_) += kept;
    }
  }

  /// No order does better.
  int64_t largest_step() const {
    int64_t most = live_at_start_;
    for (const Task& task : tasks_) {
      int64_t bytes = task.taken;
      for (const uint32_t held : task.reads) bytes += held_[held].bytes;
      most = std::max(most, bytes);
    }
    return most;
  }

  int64_t peak_in_file_order() const {
    int64_t peak = live_at_start_;
    int64_t live = live_at_start_;
    for (uint32_t index = 0; index < tasks_.size(); ++index) {
      peak = std::max(peak, live + tasks_[index].taken);
      live += tasks_[index].kept;
      for (const uint32_t held : tasks_[index].reads)
        if (!held_[held].is_returned && held_[held].readers.back() == index) live -= held_[held].bytes;
    }
    return peak;
  }

  /// A task that needs nothing and has one follower, such as the expansion of a weight, is best done just before that.
  /// Left alone, the many ways to do such small ones first would crowd out every other set.
  void attach_sources() {
    for (uint32_t index = 0; index < tasks_.size(); ++index) {
      Task& source = tasks_[index];
      const auto is_foreign = [&](uint32_t held) { return !held_[held].writer; };
      if (!source.needs.empty() || source.followers.size() != 1 || std::ranges::any_of(source.reads, is_foreign))
        continue;
      Task& follower = tasks_[source.followers[0]];
      follower.nodes.insert(follower.nodes.begin(), source.nodes.begin(), source.nodes.end());
      follower.taken += source.kept;
      follower.kept += source.kept;
      std::erase(follower.needs, index);
      source.nodes.clear();
    }
  }

  /// Peaks below `floor` are all as good.
  Set start(int64_t floor) const {
    Set set{.peak = floor, .live = live_at_start_};
    for (uint32_t index = 0; index < tasks_.size(); ++index) {
      set.has_run.push_back(tasks_[index].nodes.empty());
      if (!set.has_run.back() && tasks_[index].needs.empty()) set.ready.push_back(index);
    }
    return set;
  }

  bool all_have_run(std::span<const uint32_t> tasks, const Set& set, uint32_t but) {
    return std::all_of(tasks.rbegin(), tasks.rend(),
                       [&](uint32_t task) { return ++visits_, task == but || set.has_run[task]; });
  }

  /// The best sets with one more task, whose peaks stay below `limit`.
  std::vector<Set> grown(const std::vector<Set>& sets, size_t width, int64_t limit) {
    std::vector<Move> moves;
    for (uint32_t from = 0; from < sets.size(); ++from) {
      const Set& set = sets[from];
      visits_ += std::ssize(set.ready);
      for (const uint32_t task : set.ready) {
        Move move{std::max(set.peak, set.live + tasks_[task].taken), set.live + tasks_[task].kept, task, from};
        for (const uint32_t held : tasks_[task].reads)
          if (!held_[held].is_returned && all_have_run(held_[held].readers, set, task)) move.live -= held_[held].bytes;
        if (move.peak < limit) moves.push_back(move);
      }
    }
    std::ranges::sort(moves);
    std::vector<Set> next;
    HashSet<uint64_t> seen;
    for (const Move& move : moves) {
      // Sets with one key are taken to be equal. A collision only loses a candidate.
      const uint64_t key = sets[move.set].key + scrambled(move.task);
      if (!seen.insert(key).second) continue;
      Set& set = next.emplace_back(sets[move.set]);
      trails_.push_back({move.task, set.trail});
      std::tie(set.key, set.peak, set.live, set.trail) = std::tuple(key, move.peak, move.live, trails_.size() - 1);
      set.has_run[move.task] = true;
      std::erase(set.ready, move.task);
      for (const uint32_t follower : tasks_[move.task].followers)
        if (all_have_run(tasks_[follower].needs, set, move.task)) set.ready.push_back(follower);
      if (next.size() == width) break;
    }
    return next;
  }

  /// The finalizer of SplitMix64.
  static uint64_t scrambled(uint64_t x) {
    x = (x + 1) * 0x9E3779B97F4A7C15;
    x = (x ^ (x >> 30U)) * 0xBF58476D1CE4E5B9;
    x = (x ^ (x >> 27U)) * 0x94D049BB133111EB;
    return x ^ (x >> 31U);
  }

  const Model& model_;
  std::vector<Task> tasks_;
  std::vector<Held> held_;
  HashMap<ValueId, uint32_t> held_of_;
  std::vector<Trail> trails_;
  int64_t live_at_start_ = 0;
  int64_t visits_ = 0;
};

}  // namespace

std::vector<NodeId> depth_first(const Model& model, std::span<const NodeId> roots,
                                FunctionRef<SmallVector<NodeId>(NodeId)> needs_of) {
  std::vector<NodeId> order;
  IdVector<NodeId, bool> is_opened(model.nodes.size(), false);
  std::vector<std::pair<NodeId, bool>> pending;  // A node, and whether all that it needs is in the order.
  for (size_t i = roots.size(); i-- > 0;) pending.emplace_back(roots[i], false);
  while (!pending.empty()) {
    const auto [id, is_ready] = pending.back();
    pending.pop_back();
    if (is_ready) order.push_back(id);
    if (is_opened[id]) continue;
    is_opened[id] = true;
    pending.emplace_back(id, true);
    const SmallVector<NodeId> needs = needs_of(id);
    for (size_t i = needs.size(); i-- > 0;) pending.emplace_back(needs[i], false);
  }
  return order;
}

std::optional<std::vector<NodeId>> search_order(const DeviceGraph& work, FunctionRef<int64_t(ValueId)> bytes_of,
                                                FunctionRef<NodeDemand(NodeId)> demand_of) {
  const Model& model = work.model();
  const SmallVector<NodeId>& nodes = model[model.main].nodes;
  const auto loops_back = [&](NodeId id) { return starts_back_edge(model, id); };
  if (nodes.empty() || nodes.size() > kMaxSearchedNodes || std::ranges::any_of(nodes, loops_back)) return std::nullopt;
  return OrderSearch(work, bytes_of, demand_of).run();
}

}  // namespace sw
