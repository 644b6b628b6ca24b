// A minimum cut between a source and a sink, by Dinic's algorithm without recursion.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace sw {

class FlowNetwork {
 public:
  using Vertex = uint32_t;
  static constexpr Vertex kSource = 0;
  static constexpr Vertex kSink = 1;
  /// No path from the source to the sink may have only such edges.
  static constexpr int64_t kUnlimited = INT64_MAX;

  Vertex add_vertex();
  void add_edge(Vertex from, Vertex to, int64_t capacity);

  /// For each vertex, whether it is on the source's side of the minimum cut that has the fewest vertices there.
  /// Absent if finding it would take more than linear time.
  std::optional<std::vector<bool>> source_side();

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  /// An edge and its reverse are neighbours, at an even and an odd index.
  struct Arc {
    Vertex to;
    uint32_t next;
    int64_t room;
  };

  bool find_levels();
  void saturate_shortest_paths();

  std::vector<uint32_t> first_arc_{kNone, kNone};
  std::vector<Arc> arcs_;
  std::vector<uint32_t> levels_;
  int64_t steps_left_ = 0;
};

}  // namespace sw
