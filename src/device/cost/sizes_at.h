// Numbers for formulas: the value of every symbol, given those of the inputs.
#pragma once

#include <optional>
#include <utility>

#include "analysis/problem.h"
#include "support/hash_map.h"
#include "symbolic/space.h"

namespace sw {

/// A symbol that the inputs do not settle is at its greatest, or at its least if it has no bound.
class SizesAt {
 public:
  SizesAt(const Facts& facts, Point point) : facts_(facts), point_(std::move(point)) {}

  const Point& point() const { return point_; }
  /// Absent past 64 bits.
  std::optional<int64_t> operator()(Expr e) const;

 private:
  std::optional<int64_t> value_of(SymbolId symbol) const;

  const Facts& facts_;
  Point point_;
  mutable HashMap<SymbolId, std::optional<int64_t>> derived_;
};

/// Sizes to give figures at: trtexec's usual ones, or else the ends of the stated ranges. An open range gives a batch
/// of 1, and a moderate size on other axes. They are valid sizes if `valid` has one nearby.
Point example_sizes(const Analysis& analysis, const Space& valid);

}  // namespace sw
