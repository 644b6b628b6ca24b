// Where a layout puts each element. This is a layout's one definition: its symbolic device shape, its
// bounds, the packing of real data and the conversions in a written model are all derived from it.
//
// A tiling cuts some axes into blocks, which writes an index as two digits, `i / block` and `i % block`,
// and regroups the digits into new axes. Places that no element reaches hold zero.
#pragma once

#include <optional>
#include <vector>

#include "analysis/tensor.h"
#include "device/layout/layout.h"
#include "symbolic/scope.h"

namespace sw {

/// An axis that is not cut has blocks of 1, and only its outer digit.
struct Digit {
  int axis = 0;
  bool is_inner = false;

  auto operator<=>(const Digit&) const = default;
};

using Digits = SmallVector<Digit>;

struct Tiling {
  Shape sizes;  ///< The shape that it is applied to, followed by a 1 for each axis that this lacks.
  Ints blocks;  ///< For each of those.
  /// The new axes, each as its digits from the most significant. A digit used twice spans a diagonal.
  std::vector<Digits> axes;

  Expr extent(Digit digit) const;
  /// All the new axes' digits, in order.
  Digits digits() const;
  Shape result() const;
};

struct IndexMap {
  Shape origin;
  std::vector<Tiling> tilings;  ///< Applied in turn. There is none for a plain placement.

  Shape device_shape() const { return tilings.empty() ? origin : tilings.back().result(); }
  /// Whether an origin axis is a device axis by itself, so that a size of 1 on it still broadcasts.
  bool keeps_whole(int axis) const { return device_axis(axis).has_value(); }
  std::optional<int> device_axis(int axis) const;
};

/// Absent if the layout does not fit: an axis has no name that it knows, or a size breaks its limits.
std::optional<IndexMap> index_map(const Placement& placement, const Shape& origin, Blocks blocks);

/// Whether, for two shapes of one element count, the `i`th element in row-major order provably lies at the same
/// offset under both maps. Only then is a Reshape between them a view.
bool provably_agree(const IndexMap& a, const IndexMap& b, Scope& scope);

}  // namespace sw
