// What a node does to the elements that it reads, for proofs about their values. `Form` tells apart what passes
// rewrite; this tells apart what they only reason about.
#pragma once

#include <cstdint>

namespace sw {

enum class Meaning : uint8_t {
  Other,

  // Elementwise, with operands that broadcast.
  And,
  Or,
  Not,
  Equal,
  Less,
  LessOrEqual,
  Greater,
  GreaterOrEqual,
  Negate,
  Min,
  Max,
  IsNaN,
  Tame,  ///< Of one operand. The result is no larger in magnitude than that, or than 1.

  Range,          ///< From input 0, in steps of input 2.
  Gather,         ///< Input 1 indexes the one axis of input 0 that is not kept.
  GatherTuples,   ///< The last axis of input 1 holds coordinates on the first axes of input 0.
  ScatterTuples,  ///< Input 0, with input 2 written at such coordinates.
  UpperTriangle,  ///< Zeroes each matrix below the diagonal that input 1 gives, if any.
  LowerTriangle,

  // Along the axes that they do not keep.
  Sum,
  RunningSum,  ///< From the start.
  Greatest,
  Softmax,
  MatrixProduct,  ///< Of inputs 0 and 1, perhaps transposed or scaled.
  /// Of queries, keys, values and a mask, with optional past keys and values, which outputs 1 and 2 extend. The mask's
  /// last axis runs over the keys, and it is true or 0 for those that count. Nothing else depends on a key's index but
  /// through its distance from the last key.
  Attention,
};

}  // namespace sw
