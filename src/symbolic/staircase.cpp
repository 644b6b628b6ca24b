#include "symbolic/staircase.h"

#include <array>
#include <cmath>

#include "symbolic/piecewise.h"
#include "symbolic/pool.h"

namespace sw {
namespace {

constexpr int64_t kWidestStair = 1 << 12;

/// The average slope of sums and constant divisions. It only guides a guess, so a double will do.
std::optional<double> average_slope(Expr e) {
  double slope = 0;
  for (const auto& [atom, coefficient] : terms_of(e)) {
    const std::optional<int64_t> divisor = constant_divisor(*atom);
    const std::optional<double> inner = divisor ? average_slope(atom->operands[0]) : std::optional(1.0);
    if (!inner || (!divisor && !atom->symbol)) return std::nullopt;
    slope += static_cast<double>(coefficient) * *inner / static_cast<double>(divisor.value_or(1));
  }
  return slope;
}

}  // namespace

Expr as_one_staircase(Expr e) {
  const std::optional<double> slope = average_slope(e);
  if (!slope || std::abs(*slope) * kWidestStair < 1) return e;
  const auto at = [&](int64_t x) { return evaluate(e, [&](SymbolId) { return std::optional(x); }); };
  const std::optional<int64_t> start = at(0);

  // If it is a staircase, bisection finds its first step.
  int64_t flat = 0;
  int64_t step = kWidestStair;
  while (step - flat > 1) {
    const int64_t middle = (flat + step) / 2;
    (at(middle) == start ? flat : step) = middle;
  }
  if (!start || !at(step)) return e;
  const int64_t height = checked_sub(*at(step), *start);
  const double width = std::round(static_cast<double>(height) / *slope);
  if (!(width >= static_cast<double>(step) && width <= kWidestStair)) return e;

  const auto c = static_cast<int64_t>(width);
  const Expr x = e.sum()->pool->expr(e.symbols()[0]);
  const Expr guess = floor_div(x + (c - step), c) * height + *start;
  const std::optional<Bounds> error = piecewise_image(std::array{Progression{}}, e - guess);
  return error && error->constant() == 0 ? guess : e;
}

}  // namespace sw
