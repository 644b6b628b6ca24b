// How large some elements are: just enough to follow a mask from its 0 to a weight of 0.
//
// A masked score is data plus -3.4e38, and what matters is only the second part. So a level is an interval, to which
// `has_data` adds a number of *ordinary* size: one that is finite, and small beside what masks add.
#pragma once

#include <limits>

#include "graph/constant.h"

namespace sw::cache {

struct Level {
  static constexpr double kEndless = std::numeric_limits<double>::infinity();

  /// With both ends open, an element may also be NaN.
  double low = -kEndless;
  double high = kEndless;
  bool has_data = false;

  static Level exactly(double value) { return {value, value}; }
  static Level ordinary() { return {0, 0, true}; }
  static Level truth() { return {0, 1}; }
  /// A large constant is a weight, which is ordinary and is not read.
  static Level of(const Constant& constant);

  bool is_unknown() const { return low == -kEndless && high == kEndless; }
  bool is_finite() const { return low > -kEndless && high < kEndless; }
  bool is_ordinary() const;
  bool is_zero() const { return !has_data && low == 0 && high == 0; }
  bool is_nonzero() const { return !has_data && (low > 0 || high < 0); }
  /// So far below ordinary numbers that a softmax gives it the weight 0.
  bool is_negligible() const;
};

Level operator+(const Level& a, const Level& b);
Level operator-(const Level& a);
Level operator*(const Level& a, const Level& b);
/// Of a float that cannot be 0.
Level reciprocal(const Level& a);
Level join(const Level& a, const Level& b);
Level least(const Level& a, const Level& b);

/// These give 0, 1 or both.
Level is_less(const Level& a, const Level& b);
Level is_equal(const Level& a, const Level& b);
Level is_false(const Level& a);

/// After a conversion to that type, or the rounding of a result of that type.
Level stored_as(DType dtype, const Level& a);

}  // namespace sw::cache
