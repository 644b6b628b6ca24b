// Loops and branches that are made of plain nodes, with no subgraphs, as in TensorFlow 1.
//
// A branch lies between Switch and Merge nodes. A loop's nodes run in a frame of their own, which values enter and
// exit:
//
//   x ─▶ Enter ─▶ Merge ─▶ Switch ─▶ Exit ─▶ y
//                   ▲         └─▶ body ─▶ NextIteration ┐
//                   └─────────── back edge ─────────────┘
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/model.h"
#include "support/hash_map.h"

namespace sw {

/// A node's part in control flow. The forms for references have the same roles.
enum class Role : uint8_t {
  None,
  Switch,         ///< Sends input 0 to the one output that input 1 picks. The others are dead.
  Merge,          ///< Gives its one live input, and that input's index.
  Enter,          ///< Takes a value into a loop's frame.
  Exit,           ///< Takes it out.
  NextIteration,  ///< Hands it to the next trip.
  LoopCond,       ///< Says whether another trip follows.
  Trigger,        ///< Runs even if what it waits for is dead.
};

inline Role role_of(const Model& model, NodeId node) {
  return node && model.dialect->has_frames() ? model.dialect->role_of(model[node]) : Role::None;
}

/// Whether the edges that leave `node` close a loop, and so do not count towards the order of nodes.
inline bool starts_back_edge(const Model& model, NodeId node) { return role_of(model, node) == Role::NextIteration; }
/// Whether the value comes from the previous trip of a loop.
inline bool is_back_edge(const Model& model, ValueId value) { return starts_back_edge(model, model[value].producer); }

/// The nodes of a sorted graph that nothing reads or waits for. Those inside a loop cannot be asked
/// for, and are left out.
std::vector<NodeId> sinks(const Model& model, GraphId graph);

/// Which nodes must run for `roots` to, through data and control edges, when the values `fed` are
/// given. The producer of a fed value counts, but not what it reads.
HashSet<NodeId> needed_by(const Model& model, std::vector<NodeId> roots, std::span<const ValueId> fed);

using FrameId = Id<struct FrameTag>;
using StepId = Id<struct StepTag>;

struct Step {
  NodeId node;    ///< For a whole loop, its first Enter.
  FrameId loop;   ///< None for a single node.
  FrameId frame;  ///< That it runs in.
  Role role = Role::None;
  uint32_t needs = 0;  ///< How often it is listed as a successor.
  SmallVector<StepId, 2> successors;
};

struct LoopFrame {
  StepId whole;  ///< The step of the outer frame; none for the root.
  int depth = 0;
  std::vector<StepId> steps;
  std::vector<NodeId> enters;
  std::vector<NodeId> heads;  ///< The Merge nodes that back edges lead to.
  std::vector<NodeId> tests;  ///< LoopCond nodes: one, in any loop that TensorFlow's own tools built.
};

/// A graph as a tree of frames, one for each loop. With a whole inner loop taken as one step and back edges left out,
/// the steps of a frame have no cycle. An Enter is a step of the outer frame, and an Exit one of the inner.
struct Frames {
  static constexpr FrameId kRoot{0};

  IdVector<FrameId, LoopFrame> frames;
  IdVector<StepId, Step> steps;
  /// A node that joins values of different frames, or leaves the root. TensorFlow refuses such a graph.
  NodeId misplaced;

  /// `nodes` are sorted, and include all that they need. Throws an InputError if loops nest too deep.
  Frames(const Model& model, std::span<const NodeId> nodes);

  /// The nodes of a frame and of the loops in it.
  std::vector<NodeId> nested_nodes(FrameId frame) const;
};

struct FrameGroup {
  std::vector<NodeId> nodes;
  bool has_loop = false;
};

/// The main graph's outermost loops and branches: from each Enter to its Exit, and from each Switch to its Merge.
std::vector<FrameGroup> frame_groups(const Model& model);

}  // namespace sw
