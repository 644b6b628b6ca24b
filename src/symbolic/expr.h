// Integer expressions and conditions over symbols, in one canonical form.
//
// An Expr is a constant plus an interned sum of terms (`nodes.h`), so constants need no pool and
// `==` compares two words. Equal expressions denote equal integers; unequal ones prove nothing, and
// `Scope` answers that question. Constructors assume nothing about symbols. They work on unbounded
// integers, `//` floors and `%` takes the divisor's sign; they throw Overflow if a coefficient
// outgrows int64.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "support/function_ref.h"
#include "support/id.h"
#include "support/small_vector.h"
#include "support/text.h"

namespace sw {

class Bounds;
struct Sum;
struct CondNode;
using SymbolId = Id<struct SymbolTag>;

class Expr {
 public:
  constexpr Expr() = default;
  constexpr Expr(int64_t constant) : offset_(constant) {}
  constexpr Expr(const Sum* sum, int64_t offset) : sum_(sum), offset_(offset) {}

  bool is_constant() const { return sum_ == nullptr; }
  std::optional<int64_t> constant() const { return is_constant() ? std::optional(offset_) : std::nullopt; }
  /// The symbol, if the expression is nothing else.
  std::optional<SymbolId> symbol() const;
  /// The symbols mentioned, oldest first.
  std::span<const SymbolId> symbols() const;
  bool mentions(SymbolId symbol) const;
  /// The number of operations when written out as a tree.
  uint32_t weight() const;

  const Sum* sum() const { return sum_; }
  int64_t offset() const { return offset_; }

  bool operator==(const Expr&) const = default;
  size_t hash() const;

 private:
  const Sum* sum_ = nullptr;
  int64_t offset_ = 0;
};

using Exprs = SmallVector<Expr>;

/// The numbers, if every expression is one.
std::optional<SmallVector<int64_t>> as_numbers(std::span<const Expr> expressions);

extern const CondNode kTrueNode;
extern const CondNode kFalseNode;

class Cond {
 public:
  /// True.
  Cond() : Cond(true) {}
  explicit Cond(bool value) : node_(value ? &kTrueNode : &kFalseNode) {}
  explicit Cond(const CondNode* node) : node_(node) {}

  bool is_true() const { return *this == Cond(true); }
  bool is_false() const { return *this == Cond(false); }
  std::span<const SymbolId> symbols() const;
  bool mentions(SymbolId symbol) const;
  uint32_t weight() const;
  /// The parts of an `and`, or the condition itself. None for true.
  SmallVector<Cond> conjuncts() const;
  /// The parts of an `or`, or the condition itself. None for false.
  SmallVector<Cond> disjuncts() const;

  const CondNode& node() const { return *node_; }

  bool operator==(const Cond&) const = default;
  size_t hash() const;

 private:
  const CondNode* node_;
};

Expr operator+(Expr a, Expr b);
Expr operator-(Expr a, Expr b);
Expr operator-(Expr a);
Expr operator*(Expr a, Expr b);
inline Expr& operator+=(Expr& a, Expr b) { return a = a + b; }
inline Expr& operator-=(Expr& a, Expr b) { return a = a - b; }
inline Expr& operator*=(Expr& a, Expr b) { return a = a * b; }
Expr sum(std::span<const Expr> terms);
Expr product(std::span<const Expr> factors);

/// Divisions have no value where `b` is 0. A constant 0 throws DivisionByZero.
Expr floor_div(Expr a, Expr b);
Expr ceil_div(Expr a, Expr b);
Expr trunc_div(Expr a, Expr b);
Expr floor_mod(Expr a, Expr b);
Expr trunc_mod(Expr a, Expr b);
/// The polynomial `q` with `q*b == a`, if there is one.
std::optional<Expr> exact_quotient(Expr a, Expr b);

struct DivisionByZero : std::domain_error {
  DivisionByZero() : std::domain_error("an integer is divided by zero") {}
};

Expr min(Expr a, Expr b);
Expr max(Expr a, Expr b);
Expr abs(Expr a);
inline Expr clamp(Expr a, Expr low, Expr high) { return min(max(a, low), high); }
Expr select(Cond condition, Expr if_true, Expr if_false);
/// 1 where the condition holds, else 0.
inline Expr indicator(Cond condition) { return select(condition, 1, 0); }

/// The size that `a` and `b` broadcast to. Meaningful only where `broadcastable(a, b)` holds.
Expr broadcast(Expr a, Expr b);
Cond broadcastable(Expr a, Expr b);

Cond eq(Expr a, Expr b);
Cond ne(Expr a, Expr b);
Cond ge(Expr a, Expr b);
Cond gt(Expr a, Expr b);
inline Cond le(Expr a, Expr b) { return ge(b, a); }
inline Cond lt(Expr a, Expr b) { return gt(b, a); }
inline Cond divisible(Expr a, Expr divisor) { return eq(floor_mod(a, divisor), 0); }
Cond operator!(Cond a);
Cond operator&&(Cond a, Cond b);
Cond operator||(Cond a, Cond b);
Cond all_of(std::span<const Cond> conditions);
Cond any_of(std::span<const Cond> conditions);
inline Cond implies(Cond a, Cond b) { return !a || b; }
/// That `e` lies between the ends of `bounds`.
Cond within(Expr e, const Bounds& bounds);

/// Replaces, all at once, each symbol for which `replacement` gives an expression.
using Replacement = FunctionRef<std::optional<Expr>(SymbolId)>;
Expr substitute(Expr e, Replacement replacement);
Cond substitute(Cond c, Replacement replacement);
Expr substitute(Expr e, SymbolId symbol, Expr value);
Cond substitute(Cond c, SymbolId symbol, Expr value);

/// The value at a point. Absent if it needs a symbol without a value, divides by zero or overflows.
using Valuation = FunctionRef<std::optional<int64_t>(SymbolId)>;
std::optional<int64_t> evaluate(Expr e, Valuation at);
std::optional<bool> evaluate(Cond c, Valuation at);

/// Python source, as a person would write it.
std::string to_string(Expr e);
std::string to_string(Cond c);

}  // namespace sw

template <>
struct fmt::formatter<sw::Expr> : sw::ToStringFormatter {};
template <>
struct fmt::formatter<sw::Cond> : sw::ToStringFormatter {};
