// Which piece each node of the main graph goes to.
//
// A *maker* is a node whose result has a size that its inputs' sizes do not settle, such as NonZero, or a Range up to a
// predicted length. A *heavy* node multiplies and accumulates. Heavy nodes go to even stages and makers to odd ones,
// and each node as early as its inputs allow:
//
//   stage 0: encoder, durations      exact in `seq`
//   stage 1: Range, alignment        makes `frames`
//   stage 2: decoder                 exact in `seq` and `frames`, which its inputs now have
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/problem.h"

namespace sw {

/// What the elements of a value come from. Only data has to pass from piece to piece.
enum class Source : uint8_t { Constants, Sizes, Data };

struct Stages {
  IdVector<NodeId, int> of;
  IdVector<ValueId, Source> source;
  IdVector<NodeId, uint8_t> can_repeat;  ///< Whether a later piece may have its own copy of the node.
  int count = 1;
};

/// With `cuts`, the readers of those values start new stages, and nothing else does. Throws a JobError for a cut that
/// cannot be made.
Stages find_stages(const Analysis& analysis, std::span<const ValueId> cuts);

/// Whether the node, or one in its subgraphs, multiplies and accumulates.
bool is_heavy(const Analysis& analysis, NodeId node);

/// The node's inputs, and the outer values that its subgraphs read.
std::vector<ValueId> operands_of(const Model& model, NodeId node);

/// The type that an input must declare to take this value, with its numbers but no names. Null if it is not known.
const Annotation* type_as_input(const Tensor& fact, const Annotation* declared, Storage& storage);

}  // namespace sw
