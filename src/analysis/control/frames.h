// A dataflow graph as a tree of frames, one for each loop. With a whole inner loop taken as one step
// and back edges left out, the steps of a frame have no cycle.
//
// An Enter is a step of the outer frame, and an Exit one of the inner.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/model.h"
#include "graph/switch_merge.h"

namespace sw {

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

/// Whether the value comes from the previous trip of a loop.
bool is_back_edge(const Model& model, ValueId value);

}  // namespace sw
