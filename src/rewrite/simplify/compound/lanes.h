// Where each element of a tensor's rows comes from.
//
// A tensor is read as rows of `width` elements, in their order in memory, and a *lane* is one column of those. Views,
// slices, concatenations and negations that act within the rows only move lanes about, however they are spelt. With a
// width of 4, `Concat(-x[..., 2:], x[..., :2])` has the lanes `-x2, -x3, x0, x1`.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "rewrite/workspace.h"

namespace sw {

/// Two lanes that are equal hold equal elements in each row.
struct Lane {
  ValueId source;
  int64_t width = 0;  ///< Of the source's rows.
  int64_t index = 0;
  bool is_negated = false;

  bool operator==(const Lane&) const = default;
  Lane operator-() const { return {source, width, index, !is_negated}; }
};

using Lanes = std::vector<Lane>;

class LaneTracer {
 public:
  explicit LaneTracer(const Workspace& w) : w_(w) {}

  /// Asking again gives the same answer, also on the way to another.
  const Lanes& of(ValueId value, int64_t width);

 private:
  /// The rows of a tensor as `[outer, size, inner]`, about an axis that lies within them.
  struct Cut {
    int64_t outer = 1;
    int64_t size = 1;
    int64_t inner = 1;
  };

  std::optional<Cut> cut(ValueId value, int64_t width, int64_t axis) const;
  std::optional<Lanes> trace(ValueId value, int64_t width);
  std::optional<Lanes> joined(NodeId node, int64_t width);
  std::optional<Lanes> joined_and_transposed(NodeId transpose, int64_t width) const;
  std::optional<Lanes> picked(ValueId value, int64_t width, int64_t axis, int64_t first, int64_t step);
  std::optional<Lanes> sliced(ValueId value, int64_t width);
  std::optional<Lanes> repeated(ValueId value, int64_t width);
  std::optional<Lanes> mapped(ValueId value, int64_t width);
  Lanes alike(ValueId value, int64_t width, FunctionRef<bool(int64_t, int64_t)> are_equal) const;

  const Workspace& w_;
  std::map<std::pair<ValueId, int64_t>, Lanes> known_;
  int traced_ = 0;
};

/// Wider rows are not traced.
inline constexpr int64_t kMostLanes = 1024;

}  // namespace sw
