// NumPy's basic indexing, as in `x[1:5:2, ..., newaxis, 3]`, which a StridedSlice spells as three lists and five masks.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/axis_use.h"
#include "analysis/context.h"

namespace sw::rules {

inline constexpr size_t kMaxSubscripts = 31;

/// Bit `i` of each speaks of subscript `i`.
struct SubscriptMasks {
  int64_t begin = 0;  ///< Its start is open.
  int64_t end = 0;
  int64_t ellipsis = 0;
  int64_t new_axis = 0;
  int64_t shrink = 0;  ///< It is one index.

  bool operator==(const SubscriptMasks&) const = default;
};

struct Subscript {
  enum class Kind : uint8_t { Range, Index, NewAxis, Ellipsis };
  Kind kind;
  std::optional<Expr> begin, end;
  Expr stride;
};

/// The three lists have one length.
std::vector<Subscript> subscripts(Context& cx, const Exprs& begin, const Exprs& end, const Exprs& strides,
                                  const SubscriptMasks& masks);

/// What comes of an index that lies outside its axis.
enum class BadIndex : uint8_t { Fails, IsUnchecked };

/// `x` has a known rank.
Tensor subscript(Context& cx, const Tensor& x, const std::vector<Subscript>& entries, BadIndex bad_index);

AxisUse subscript_axes(const AxisQuery& q, const Exprs& begin, const Exprs& end, const Exprs& strides,
                       const SubscriptMasks& masks);

}  // namespace sw::rules
