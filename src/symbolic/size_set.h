// An exact set of integers for one symbol: a union of disjoint arithmetic progressions.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "symbolic/bounds.h"
#include "symbolic/expr.h"

namespace sw {

/// `first, first + step, ...` up to and including `last`, or without end.
struct Progression {
  int64_t first = 0;
  std::optional<int64_t> last;
  int64_t step = 1;

  bool operator==(const Progression&) const = default;
};

class SizeSet {
 public:
  /// The empty set.
  SizeSet() = default;
  /// From disjoint progressions, which it merges where it can.
  explicit SizeSet(std::vector<Progression> parts);
  /// The members of `bounds`. Absent if they have no least one.
  static std::optional<SizeSet> of(const Bounds& bounds);

  std::span<const Progression> parts() const { return parts_; }
  bool is_empty() const { return parts_.empty(); }
  bool contains(int64_t value) const;
  Bounds hull() const;
  /// The sorted remainders of the parts, if they are whole residue classes of one step between the ends of the set.
  std::optional<std::vector<int64_t>> residues() const;
  /// The nearest member at or above, and at or below, `value`.
  std::optional<int64_t> ceiling(int64_t value) const;
  std::optional<int64_t> floor(int64_t value) const;

  /// The members at which `condition`, which mentions one symbol at most, holds. Exact, or absent
  /// when the step budget runs out.
  std::optional<SizeSet> where(Cond condition) const;
  /// The exact extremes of `e` over the members, under the same terms.
  std::optional<Bounds> image(Expr e) const;

  /// A short condition on `symbol` that picks this set out of its superset `given`. With no
  /// superset it picks the set out of all integers.
  Cond describe(Expr symbol, const SizeSet* given = nullptr) const;

 private:
  std::vector<Progression> parts_;
};

}  // namespace sw
