// The two runs that the proof of a fixed cache compares, and the language in which it relates their tensors.
//
// The *short* run has a cache of `past` real positions. The *long* run has `unused` more at its start, which the masks
// hide. An axis of size `past + n` is *padded*: it has those extra indices too. A tensor *agrees* if, without them, it
// is the same in both runs.
//
// An *element* is an expression for every element of a tensor, over `past` and the indices. `Range(0, past + seq)` has
// the element `i0`, which on its padded axis does not agree. But `keys <= queries`, with the element
// `i1 <= past + i0`, does: adding `unused` to both `past` and `i1` changes nothing.
#pragma once

#include <optional>
#include <vector>

#include "analysis/axis_use.h"
#include "analysis/current_facts.h"
#include "analysis/problem.h"
#include "ops/matcher.h"
#include "support/hash_map.h"

namespace sw::cache {

class TwoRuns {
 public:
  /// The facts hold at every length from 0 to the capacity, and so of both runs.
  TwoRuns(const Analysis& analysis, Expr past);

  const Model& model;
  const Facts& facts;
  const CurrentFacts current;
  const std::unique_ptr<Matcher> match;

  Expr past() const { return past_; }
  bool is(NodeId node, Trait trait) const;
  AxisUse use(NodeId node, int input, int axis, int output = 0) const;
  /// None if it is omitted.
  ValueId input(NodeId node, size_t index) const;

  /// Whether a size or a bound is the same in both runs; is `unused` more in the long one.
  bool stays(Expr e) const { return !facts.scope.simplify(e).mentions(length_); }
  bool moves(Expr e) const { return stays(e - past_); }
  /// Whether every size stays, but for at most one that moves.
  bool is_comparable(const Tensor& tensor) const;
  std::optional<int> padded_axis(const Tensor& tensor) const;

  Expr index(int axis);
  std::optional<int> axis_indexed_by(SymbolId symbol) const;
  /// Stands for elements that agree, of which nothing else is known.
  Expr opaque(const Bounds& bounds = {});
  const Bounds* opaque_bounds(SymbolId symbol) const;

  bool agrees(Expr element, std::optional<int> padded);
  /// Of the elements at the unused indices.
  Bounds bounds_where_unused(Expr element, int padded);

 private:
  const OpTable& table_;
  Expr past_;
  SymbolId length_;  ///< The symbol in `past_`.
  Expr unused_;
  std::vector<Expr> indices_;
  HashSet<SymbolId> opaque_;
};

}  // namespace sw::cache
