#include "analysis/float_range.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "symbolic/scope.h"

namespace sw {
namespace {

struct FloatFormat {
  int digits;          ///< Of the significand.
  int least_exponent;  ///< Of the step between two neighbours.
  double greatest;
};

double rounded_down(double x, const FloatFormat& type) {
  if (!std::isfinite(x)) return x;
  if (x < -type.greatest) return -std::numeric_limits<double>::infinity();
  int exponent = 0;
  std::frexp(x, &exponent);
  const int step = std::max(exponent - type.digits, type.least_exponent);
  return std::min(std::ldexp(std::floor(std::ldexp(x, -step)), step), type.greatest);
}

}  // namespace

FloatRange join(const FloatRange& a, const FloatRange& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high), a.may_be_nan || b.may_be_nan};
}

FloatRange rounded_outward(const FloatRange& range, DType dtype) {
  const auto to = [&](const FloatFormat& type) {
    return FloatRange{rounded_down(range.low, type), -rounded_down(-range.high, type), range.may_be_nan};
  };
  switch (dtype) {
    case DType::Float64: return range;
    case DType::Float32: return to({24, -149, 0x1.fffffep127});
    case DType::BFloat16: return to({8, -133, 0x1.fep127});
    case DType::Float16: return to({11, -24, 65504});
    default: return {};
  }
}

bool may_have_float_range(const Tensor& tensor) {
  constexpr int64_t kMaxRead = 8;
  return tensor.float_range.says_something() || !tensor.reals.empty() ||
         (tensor.constant && tensor.constant->count() <= kMaxRead);
}

FloatRange float_range(Scope& scope, const Tensor& tensor) {
  if (!may_have_float_range(tensor)) return {};
  std::optional<FloatRange> hull;
  const auto add = [&](const FloatRange& range) { hull = join(hull.value_or(range), range); };
  for (const Real element : tensor.reals) {
    const RealBounds bounds = scope.bounds(element);
    add({bounds.low, bounds.high, std::isinf(bounds.low) && std::isinf(bounds.high)});
  }
  if (!hull && tensor.constant && !tensor.float_range.says_something())
    for (const double element : tensor.constant->reals().value_or(std::vector<double>()))
      add(std::isnan(element) ? FloatRange() : FloatRange{element, element, false});
  return hull.value_or(tensor.float_range);
}

}  // namespace sw
