// What an operator does along one axis of one input, as seen from one output.
//
// For `y = MatMul(a[batch, m, k], b[k, n])`: axes 0 and 1 of `a` are kept, as axes 0 and 1 of `y`; axis 1 of `b` is
// kept as axis 2; and both `k` are reduced. Input axes that are kept as the same output axis run together, so cutting
// them all at the same indices cuts the output there, and changes no element.
#pragma once

#include <cstdint>
#include <optional>

#include "analysis/node_view.h"

namespace sw {

struct OpDef;

enum class Along : uint8_t {
  Unknown,  ///< Nobody has said. It may do anything, with parameters that suit one size only.
  Keeps,    ///< Index `i` of the result comes from index `i` alone, and in the same way for each `i`.
  Windows,  ///< Each index comes from a few neighbouring ones, as in a convolution or an interpolation.
  Moves,    ///< Each index is a copy of some index, or is filled in: a slice, a pad, a concatenation.
  Reduces,  ///< All indices are combined, and the axis is dropped or left at size 1.
  Mixes,    ///< Each index may depend on all the others, or on its own position, as in a softmax.
  Ignores,  ///< The output does not depend on this input's elements.
};

struct AxisUse {
  Along how = Along::Unknown;
  std::optional<int> to;    ///< The output's axis that stands for this one, if any does.
  bool broadcasts = false;  ///< Of a kept axis: at size 1 it is repeated to the size of the others.

  static AxisUse keeps(int to) { return {Along::Keeps, to}; }
  static AxisUse broadcast(int to) { return {Along::Keeps, to, true}; }
  static AxisUse windows(int to) { return {Along::Windows, to}; }
  static AxisUse moves(std::optional<int> to = std::nullopt) { return {Along::Moves, to}; }
  static AxisUse reduces(std::optional<int> to = std::nullopt) { return {Along::Reduces, to}; }
  static AxisUse mixes(std::optional<int> to = std::nullopt) { return {Along::Mixes, to}; }
  static AxisUse ignores() { return {Along::Ignores}; }

  bool is_kept() const { return how == Along::Keeps; }
};

/// An axis of one of a node's inputs.
struct InputAxis {
  int input = 0;
  int axis = 0;  ///< Not negative.
};

/// The question that an `AxisRule` answers. The input has a known rank, which the axis lies within. The outputs may
/// have no facts yet, and the node may be invalid.
struct AxisQuery {
  const NodeView& node;
  int input = 0;
  int axis = 0;
  int rank = 0;
  int output = 0;

  /// An axis of this input as an attribute gives it, where a negative one counts from the end.
  int64_t normalized(int64_t stated) const { return stated < 0 ? stated + rank : stated; }
  bool is(int64_t stated) const { return axis == normalized(stated); }
  bool is_before(int64_t stated) const { return axis < normalized(stated); }
  /// The same axis of a tensor of rank `other`, when the two are aligned at their ends.
  int aligned(int other) const { return axis + other - rank; }
  Expr size() const { return node.input(input).size(axis); }
};

/// The answer of the entry's axis rule, or else the one that its traits imply. `Unknown` without an entry.
AxisUse axis_use(const OpDef* def, const NodeView& node, InputAxis at, int output = 0);

/// The axis rule of every elementwise operator: each input is broadcast to the highest rank among them.
AxisUse broadcast_axes(const AxisQuery& q);

}  // namespace sw
