// Float arithmetic multiplied out, so that every spelling of a formula reads the same.
//
// `x*(erf(x/1.414) + 1)*0.5` and `(0.5*x)*(1 + erf(0.707*x))` are both `0.5*x*e + 0.5*x`. Expansion passes only
// through values that nothing else reads. So it stops at the `x` of any formula that reads `x` twice, and all that it
// passed goes when the formula is replaced. Nothing cancels: `x/x` is not 1.
#pragma once

#include <optional>
#include <vector>

#include "rewrite/workspace.h"

namespace sw {

struct RealFactor {
  ValueId base;
  double power = 1;

  bool operator==(const RealFactor&) const = default;
};

struct RealTerm {
  double coefficient = 1;
  SmallVector<RealFactor> factors;

  /// If it has `base` to the first power: the rest of it.
  std::optional<RealTerm> without(ValueId base) const;
  /// Its one factor, if that is to the first power.
  ValueId only_base() const { return factors.size() == 1 && factors[0].power == 1 ? factors[0].base : ValueId(); }
};

/// Terms of fewer factors come first. A number of any rank counts as a scalar, so callers compare shapes.
using RealPolynomial = std::vector<RealTerm>;

/// Passes through the producer of `value` itself even if that has other readers.
RealPolynomial multiplied_out(const Workspace& w, ValueId value);

/// What a view shows, or else the value itself.
ValueId before_view(const Workspace& w, ValueId value);

/// Whether a node gives floats of a type that compound operators compute in without loss, by adding, multiplying or
/// dividing.
bool ends_formula(const Workspace& w, NodeId node);

/// Whether a constant is the exact one but for the rounding of a few operations in its type.
bool is_about(double found, double exact, DType dtype);

}  // namespace sw
