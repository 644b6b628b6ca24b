// Nodes are merged into sets, in three steps. Here capitals are dynamic by themselves:
//
//   a -> B -> c -> D -> e -> f     and also B -> D, and g -> f
//
// 1. Dynamic neighbours merge: {B, D}.
// 2. That makes a cycle, {B, D} -> c -> {B, D}, so c is taken in: {B, c, D}. These two steps repeat.
// 3. Static neighbours merge if they are of one stage, which counts the dynamic sets on the longest path to them.
//    a and g are at stage 0, e and f at stage 1: {e, f}. Then g moves up to the stage of its reader: {e, f, g}.
//    a cannot, since a dynamic set reads it.
#include "device/layout/split.h"

#include <algorithm>
#include <climits>

#include "graph/attributes.h"
#include "graph/frames.h"
#include "support/disjoint_sets.h"

namespace sw {
namespace {

/// Taking in the nodes between two dynamic ones can bring more dynamic clusters into touch. Stopping early leaves
/// those apart, which is still a valid split.
constexpr int kMaxAbsorptions = 8;

bool varies(const Tensor& tensor) {
  if (!tensor.reached) return false;
  if (tensor.ranked()) return !tensor.static_shape();
  return !tensor.contents || !tensor.contents->items || std::ranges::any_of(*tensor.contents->items, varies);
}

IdVector<NodeId, DynamicCause> dynamic_causes(const DeviceGraph& work) {
  const Model& model = work.model();
  IdVector<NodeId, DynamicCause> causes(model.nodes.size());
  for (const NodeId id : work.nodes()) {
    DynamicCause& cause = causes[id];
    const auto look_at = [&](std::span<const ValueId> values) {
      for (const ValueId value : values)
        if (!cause.node && value && varies(work.facts()[value])) cause = {id, value};
    };
    if (work.computes(id)) look_at(model[id].inputs);
    look_at(model[id].outputs);
    for (const GraphId graph : model[id].subgraphs())
      for (const NodeId inner : model[graph].nodes)
        if (!cause.node && causes[inner].node) cause = {id, causes[inner].tensor};
    if (!cause.node && attribute_or<int64_t>(model[id], "_force_unknown_shape", 0) != 0) cause = {id, {}};
  }
  return causes;
}

struct Edge {
  NodeId from;
  NodeId to;
};

/// The edges between distinct sets, listed by the set that they leave.
class Successors {
 public:
  Successors(const std::vector<Edge>& edges, DisjointSets<NodeId>& sets, size_t count) : first_(count + 2) {
    // A counting sort. Counts start two places up, so that filling moves each start into its own place.
    for (const auto& [from, to] : edges) ++first_[sets.find(from).index() + 2];
    for (size_t i = 1; i < first_.size(); ++i) first_[i] += first_[i - 1];
    targets_.resize(edges.size());
    for (const auto& [from, to] : edges) targets_[first_[sets.find(from).index() + 1]++] = sets.find(to);
  }
  std::span<const NodeId> operator[](NodeId set) const {
    return {targets_.data() + first_[set.index()], targets_.data() + first_[set.index() + 1]};
  }

 private:
  std::vector<uint32_t> first_;
  std::vector<NodeId> targets_;
};

class Splitter {
 public:
  explicit Splitter(const DeviceGraph& work)
      : count_(work.model().nodes.size()), causes_(dynamic_causes(work)), sets_(count_), is_dynamic_(count_, false) {
    const Model& model = work.model();
    const auto takes_part = [&](NodeId id) { return work.computes(id) || model[id].outputs.empty(); };
    for (const NodeId id : model[model.main].nodes) {
      if (!takes_part(id)) continue;
      nodes_.push_back(id);
      is_dynamic_[id] = static_cast<bool>(causes_[id].node);
      for (const NodeId earlier : work.predecessors(id))
        if (takes_part(earlier)) edges_.push_back({earlier, id});
    }
    for (const FrameGroup& group : frame_groups(work.model()))
      for (const NodeId id : group.nodes) merge(group.nodes.front(), id);
  }

  std::vector<Cluster> run() {
    for (int round = 0; round < kMaxAbsorptions; ++round) {
      for (const auto& [from, to] : edges_)
        if (is_dynamic(from) && is_dynamic(to)) merge(from, to);
      if (!merge_cycles()) break;
    }
    merge_static();
    return clusters();
  }

 private:
  bool is_dynamic(NodeId id) { return is_dynamic_[sets_.find(id)]; }

  void merge(NodeId a, NodeId b) {
    const bool either = is_dynamic(a) || is_dynamic(b);
    sets_.unite(a, b);
    is_dynamic_[sets_.find(a)] = either;
  }

  Successors successors() {
    std::erase_if(edges_, [&](const Edge& edge) { return sets_.find(edge.from) == sets_.find(edge.to); });
    return {edges_, sets_, count_};
  }

  /// Every node on a path that leaves a set and comes back joins it. This is the path-based search for strong
  /// components, which also leaves the sets in `finished_`, each before those that lead to it.
  bool merge_cycles() {
    const Successors next = successors();
    IdVector<NodeId, bool> is_seen(count_, false);
    IdVector<NodeId, bool> is_finished(count_, false);
    std::vector<std::pair<NodeId, size_t>> path;  // Each set, with how many of its edges have been tried.
    std::vector<NodeId> open;                     // The first set of each component on the path.
    bool has_merged = false;
    finished_.clear();
    const auto enter = [&](NodeId set) {
      is_seen[set] = true;
      path.emplace_back(set, 0);
      open.push_back(set);
    };
    const auto leave = [&](NodeId set) {
      const bool completes_component = open.back() == set;
      if (completes_component) {
        is_finished[finished_.emplace_back(sets_.find(set))] = true;
        open.pop_back();
      }
      path.pop_back();
    };
    const auto merge_back_to = [&](NodeId target) {
      for (; sets_.find(open.back()) != sets_.find(target); open.pop_back()) {
        merge(open.back(), open[open.size() - 2]);
        has_merged = true;
      }
    };
    for (const NodeId root : nodes_) {
      if (!is_seen[sets_.find(root)]) enter(sets_.find(root));
      while (!path.empty()) {
        auto& [set, tried] = path.back();
        if (tried == next[set].size()) {
          leave(set);
          continue;
        }
        const NodeId target = next[set][tried++];
        const bool closes_cycle = is_seen[target] && !is_finished[sets_.find(target)];
        if (closes_cycle) merge_back_to(target);
        if (!is_seen[target]) enter(target);
      }
    }
    return has_merged;
  }

  /// A set's stage counts the dynamic clusters on the longest path to it. No edge leads to an earlier stage, and any
  /// path through a dynamic cluster leads to a later one, so merging static neighbours of one stage makes no cycle.
  void merge_static() {
    const Successors next = successors();
    IdVector<NodeId, int> stage(count_, 0);
    for (size_t i = finished_.size(); i-- > 0;)
      for (const NodeId target : next[finished_[i]])
        stage[target] = std::max(stage[target], stage[finished_[i]] + (is_dynamic(target) ? 1 : 0));
    merge_within_stages(stage);

    // What is left apart may still move up to the stage of the first cluster that reads it.
    const Successors readers = successors();
    std::vector<NodeId> movable;
    for (const NodeId id : nodes_) {
      const bool stands_for_static_set = sets_.find(id) == id && !is_dynamic(id);
      if (stands_for_static_set && !readers[id].empty()) movable.push_back(id);
    }
    std::ranges::sort(movable, std::greater(), [&](NodeId id) { return std::pair(stage[id], id); });
    for (const NodeId id : movable) {
      stage[id] = INT_MAX;
      for (const NodeId reader : readers[id])
        stage[id] = std::min(stage[id], stage[reader] - (is_dynamic(reader) ? 1 : 0));
    }
    merge_within_stages(stage);
  }

  void merge_within_stages(const IdVector<NodeId, int>& stage) {
    for (const auto& [from, to] : edges_) {
      const bool both_static = !is_dynamic(from) && !is_dynamic(to);
      if (both_static && stage[sets_.find(from)] == stage[sets_.find(to)]) merge(from, to);
    }
  }

  std::vector<Cluster> clusters() {
    std::vector<Cluster> result;
    HashMap<NodeId, size_t> index;
    for (const NodeId id : nodes_) {
      const auto [entry, is_new] = index.emplace(sets_.find(id), result.size());
      Cluster& cluster = is_new ? result.emplace_back() : result[entry->second];
      cluster.nodes.push_back(id);
      if (!cluster.is_dynamic()) cluster.cause = causes_[id];
    }
    return result;
  }

  size_t count_;
  IdVector<NodeId, DynamicCause> causes_;
  DisjointSets<NodeId> sets_;
  IdVector<NodeId, bool> is_dynamic_;  ///< By the representative of each set.
  std::vector<NodeId> nodes_;
  std::vector<Edge> edges_;
  std::vector<NodeId> finished_;
};

}  // namespace

std::vector<Cluster> split(const DeviceGraph& work) { return Splitter(work).run(); }

}  // namespace sw
