// Floating-point expressions over sizes, tracked as they round and not as real numbers.
//
// A Real is a finite constant or an interned operation. `Scope::floor` turns one back into an
// integer expression.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>

#include "symbolic/expr.h"

namespace sw {

struct RealNode;

enum class Precision : uint8_t { Single, Double };
enum class RealOp : uint8_t { FromInt, Narrow, Add, Sub, Mul, Div, Min, Max };

class Real {
 public:
  constexpr Real() = default;
  constexpr explicit Real(double constant) : constant_(constant) {}
  constexpr explicit Real(const RealNode* node) : node_(node) {}

  std::optional<double> constant() const { return node_ ? std::nullopt : std::optional(constant_); }
  std::span<const SymbolId> symbols() const;
  uint32_t weight() const;
  const RealNode* node() const { return node_; }

  bool operator==(const Real&) const = default;

 private:
  const RealNode* node_ = nullptr;
  double constant_ = 0;
};

/// A closed interval. Where a NaN is possible, both ends are infinite.
struct RealBounds {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

/// The cast of an integer.
Real to_real(Expr e, Precision precision);
/// The cast of a double to float32.
Real narrow(Real a);
/// One binary operation, rounded to `precision`.
Real apply(RealOp op, Real a, Real b, Precision precision);

Real substitute(Real r, Replacement replacement);
std::optional<double> evaluate(Real r, Valuation at);
std::string to_string(Real r);

}  // namespace sw
