// A set of integers, approximated from outside by an interval and a congruence that trim each other.
//
// Every operation returns a superset of the exact result. An end that outgrows 64 bits widens to
// infinity, and a modulus that does is dropped.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "support/checked.h"

namespace sw {

class Bounds {
 public:
  /// Beyond every finite end. Only `lower()` and `upper()` show it.
  static constexpr Wide kInfinity = Wide{1} << 100U;

  /// All integers.
  Bounds() = default;
  static Bounds exactly(Wide value) { return between(value, value); }
  static Bounds at_least(Wide low) { return between(low, kInfinity); }
  static Bounds at_most(Wide high) { return between(-kInfinity, high); }
  static Bounds between(Wide low, Wide high);
  static Bounds empty() { return between(1, 0); }

  /// The members that are `residue` modulo `modulus`, for `modulus > 0`.
  Bounds stepped(int64_t modulus, int64_t residue) const;

  /// The ends as users see them: absent where open or beyond int64.
  std::optional<int64_t> low() const;
  std::optional<int64_t> high() const;
  /// The ends for comparing.
  Wide lower() const { return low_; }
  Wide upper() const { return high_; }
  /// Every member is `residue()` modulo `modulus()`. A single value reports modulus 1.
  int64_t modulus() const { return modulus_; }
  int64_t residue() const { return residue_; }

  bool is_empty() const { return low_ > high_; }
  bool is_finite() const { return low_ > -kInfinity && high_ < kInfinity; }
  std::optional<int64_t> constant() const { return low_ == high_ ? low() : std::nullopt; }
  bool contains(Wide value) const;
  bool within(const Bounds& outer) const { return is_empty() || (outer.low_ <= low_ && high_ <= outer.high_); }
  /// `x % divisor` if it is the same for every member, for `divisor > 0`.
  std::optional<int64_t> remainder(int64_t divisor) const;

  bool operator==(const Bounds&) const = default;

 private:
  Wide low_ = -kInfinity;
  Wide high_ = kInfinity;
  int64_t modulus_ = 1;
  int64_t residue_ = 0;
};

Bounds operator-(const Bounds& a);
Bounds operator+(const Bounds& a, const Bounds& b);
Bounds operator-(const Bounds& a, const Bounds& b);
Bounds operator*(const Bounds& a, const Bounds& b);
/// Division and remainder speak of the non-zero divisors only.
Bounds floor_div(const Bounds& a, const Bounds& b);
Bounds floor_mod(const Bounds& a, const Bounds& b);
Bounds min(const Bounds& a, const Bounds& b);
Bounds max(const Bounds& a, const Bounds& b);
Bounds join(const Bounds& a, const Bounds& b);
Bounds meet(const Bounds& a, const Bounds& b);

/// `1..8`, `1..`, `4`, or `32..1024:32`.
std::string to_string(const Bounds& bounds);

}  // namespace sw
