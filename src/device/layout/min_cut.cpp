#include "device/layout/min_cut.h"

#include <algorithm>

namespace sw {
namespace {

constexpr int64_t kStepsPerArc = 200;

}  // namespace

FlowNetwork::Vertex FlowNetwork::add_vertex() {
  first_arc_.push_back(kNone);
  return static_cast<Vertex>(first_arc_.size() - 1);
}

void FlowNetwork::add_edge(Vertex from, Vertex to, int64_t capacity) {
  const auto index = static_cast<uint32_t>(arcs_.size());
  arcs_.push_back({to, first_arc_[from], capacity});
  arcs_.push_back({from, first_arc_[to], 0});
  first_arc_[from] = index;
  first_arc_[to] = index + 1;
}

std::optional<std::vector<bool>> FlowNetwork::source_side() {
  steps_left_ = kStepsPerArc * static_cast<int64_t>(arcs_.size());
  while (find_levels()) {
    if (steps_left_ < 0) return std::nullopt;
    saturate_shortest_paths();
  }
  std::vector<bool> side;
  side.reserve(levels_.size());
  for (const uint32_t level : levels_) side.push_back(level != kNone);
  return side;
}

/// Distances from the source along arcs with room. Returns whether the sink is in reach.
bool FlowNetwork::find_levels() {
  levels_.assign(first_arc_.size(), kNone);
  levels_[kSource] = 0;
  std::vector<Vertex> queue{kSource};
  for (size_t next = 0; next < queue.size() && levels_[kSink] == kNone; ++next)
    for (uint32_t arc = first_arc_[queue[next]]; arc != kNone; arc = arcs_[arc].next) {
      if (arcs_[arc].room == 0 || levels_[arcs_[arc].to] != kNone) continue;
      levels_[arcs_[arc].to] = levels_[queue[next]] + 1;
      queue.push_back(arcs_[arc].to);
    }
  steps_left_ -= static_cast<int64_t>(arcs_.size());
  return levels_[kSink] != kNone;
}

void FlowNetwork::saturate_shortest_paths() {
  std::vector<uint32_t> untried = first_arc_;
  std::vector<uint32_t> path;
  const auto room = [&](uint32_t arc) { return arcs_[arc].room; };
  while (steps_left_ >= 0) {
    const Vertex at = path.empty() ? kSource : arcs_[path.back()].to;
    if (at == kSink) {
      const auto narrowest = std::ranges::min_element(path, {}, room);
      const int64_t flow = room(*narrowest);
      for (const uint32_t arc : path) {
        arcs_[arc].room -= flow;
        arcs_[arc ^ 1U].room += flow;
      }
      steps_left_ -= static_cast<int64_t>(path.size());
      path.erase(narrowest, path.end());
      continue;
    }
    uint32_t& arc = untried[at];
    while (arc != kNone && (room(arc) == 0 || levels_[arcs_[arc].to] != levels_[at] + 1)) arc = arcs_[arc].next;
    if (arc != kNone) {
      path.push_back(arc);
    } else if (path.empty()) {
      return;
    } else {
      levels_[at] = kNone;
      path.pop_back();
    }
  }
}

}  // namespace sw
