// int64 arithmetic that never wraps, and divisions that say how they round.
#pragma once

#include <cstdint>
#include <stdexcept>

namespace sw {

__extension__ using Wide = __int128;

/// A result that int64 cannot hold. Whoever catches it gives up precision, never soundness.
struct Overflow : std::overflow_error {
  Overflow() : std::overflow_error("an integer does not fit in 64 bits") {}
};

inline int64_t checked_add(int64_t a, int64_t b) {
  int64_t result = 0;
  if (__builtin_add_overflow(a, b, &result)) throw Overflow();
  return result;
}

inline int64_t checked_sub(int64_t a, int64_t b) {
  int64_t result = 0;
  if (__builtin_sub_overflow(a, b, &result)) throw Overflow();
  return result;
}

inline int64_t checked_mul(int64_t a, int64_t b) {
  int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result)) throw Overflow();
  return result;
}

inline int64_t checked_abs(int64_t a) { return a < 0 ? checked_sub(0, a) : a; }

inline int64_t checked_narrow(Wide value) {
  if (value != static_cast<int64_t>(value)) throw Overflow();
  return static_cast<int64_t>(value);
}

/// Python's `a // b`. The caller rules out `b == 0` and the one quotient that overflows.
template <class Int>
constexpr Int floored_quotient(Int a, Int b) {
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

/// Python's `a % b`, under the same conditions.
template <class Int>
constexpr Int floored_remainder(Int a, Int b) {
  const Int rest = a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

}  // namespace sw
