#include "rewrite/specialize/cache/level.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace sw::cache {
namespace {

constexpr double kMostOrdinary = 1000;
/// The oldest masks add -10000, which bfloat16 rounds to -9984. `exp` is 0 below -746 even in float64.
constexpr double kMostNegligible = -9000;
constexpr int64_t kMaxReadElements = 4096;

template <class Numbers>
Level hull_of(const Numbers& numbers) {
  Level level{Level::kEndless, -Level::kEndless};
  for (const auto each : numbers) {
    const auto number = static_cast<double>(each);
    if (std::isnan(number)) return {};
    level = {std::min(level.low, number), std::max(level.high, number)};
  }
  return numbers.empty() ? Level::exactly(0) : level;
}

bool may_be_zero(const Level& a) { return !a.is_nonzero(); }
bool is_interval(const Level& a) { return !a.has_data && !a.is_unknown(); }

double rounded_to(DType dtype, double value) {
  constexpr double kMostHalf = 65504;
  if (dtype == DType::Float64) return value;
  const double most = dtype == DType::Float16 ? kMostHalf : std::numeric_limits<float>::max();
  return std::abs(value) > most ? std::copysign(Level::kEndless, value) : static_cast<float>(value);
}

}  // namespace

Level Level::of(const Constant& constant) {
  if (constant.count() > kMaxReadElements) return constant.dtype == DType::Bool ? truth() : ordinary();
  if (const auto reals = constant.reals()) return hull_of(*reals);
  if (const auto integers = constant.integers()) return hull_of(*integers);
  return ordinary();
}

bool Level::is_ordinary() const { return low >= -kMostOrdinary && high <= kMostOrdinary; }

bool Level::is_negligible() const { return high <= kMostNegligible; }

Level operator+(const Level& a, const Level& b) {
  const Level sum{a.low + b.low, a.high + b.high, a.has_data || b.has_data};
  return std::isnan(a.low + b.high) || std::isnan(a.high + b.low) ? Level() : sum;
}

Level operator-(const Level& a) { return {-a.high, -a.low, a.has_data}; }

Level operator*(const Level& a, const Level& b) {
  if (a.is_unknown() || b.is_unknown()) return {};
  if ((!a.is_finite() && may_be_zero(b)) || (!b.is_finite() && may_be_zero(a))) return {};
  if (a.is_zero() || b.is_zero()) return Level::exactly(0);
  // Data times a large number is large, and of either sign.
  if ((a.has_data && !b.is_ordinary()) || (b.has_data && !a.is_ordinary())) return {};
  Level product = hull_of(std::array{a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  product.has_data = a.has_data || b.has_data;
  return product;
}

Level reciprocal(const Level& a) { return a.is_nonzero() ? Level{1 / a.high, 1 / a.low} : Level(); }

Level join(const Level& a, const Level& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high), a.has_data || b.has_data};
}

Level least(const Level& a, const Level& b) {
  if (a.is_unknown() || b.is_unknown()) return {};
  return {std::min(a.low, b.low), std::min(a.high, b.high), a.has_data || b.has_data};
}

Level is_less(const Level& a, const Level& b) {
  if (!is_interval(a) || !is_interval(b)) return Level::truth();
  return {a.high < b.low ? 1.0 : 0.0, a.low < b.high ? 1.0 : 0.0};
}

Level is_equal(const Level& a, const Level& b) {
  if (!is_interval(a) || !is_interval(b)) return Level::truth();
  return {a.low == b.high && a.high == b.low ? 1.0 : 0.0, a.low <= b.high && b.low <= a.high ? 1.0 : 0.0};
}

Level is_false(const Level& a) { return is_equal(a, Level::exactly(0)); }

Level stored_as(DType dtype, const Level& a) {
  if (dtype == DType::Bool) return is_false(is_false(a));
  if (is_integer(dtype)) {
    const bool fits = a.low >= static_cast<double>(lowest(dtype)) && a.high <= static_cast<double>(highest(dtype));
    return fits && !a.has_data ? Level{std::trunc(a.low), std::trunc(a.high)} : Level::ordinary();
  }
  if (a.has_data && a.is_ordinary()) return Level::ordinary();
  // The narrowest floats saturate, or have no infinity.
  if (significand_bits(dtype) == 0) return a.is_zero() ? a : a.is_ordinary() ? Level::ordinary() : Level();
  return {rounded_to(dtype, a.low), rounded_to(dtype, a.high), a.has_data};
}

}  // namespace sw::cache
