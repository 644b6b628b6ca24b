// The structure of TensorFlow's dataflow graphs, in which loops and branches are made of plain nodes.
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

Role role_of(const Node& node);

/// The nodes of a sorted graph that nothing reads or waits for. Those inside a loop cannot be asked
/// for, and are left out.
std::vector<NodeId> sinks(const Model& model, GraphId graph);

/// Which nodes must run for `roots` to, through data and control edges, when the values `fed` are
/// given. The producer of a fed value counts, but not what it reads.
HashSet<NodeId> needed_by(const Model& model, std::vector<NodeId> roots, std::span<const ValueId> fed);

}  // namespace sw
