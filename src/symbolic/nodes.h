// The interned nodes behind Expr, Cond and Real, for code that takes expressions apart.
//
// Nodes never change their meaning, and live as long as their pool. Ids count creation, and order everything that
// is sorted here, so that no output depends on an address.
#pragma once

#include <cstdint>
#include <span>

#include "symbolic/expr.h"
#include "symbolic/real.h"

namespace sw {

class Pool;

struct Interned {
  Pool* pool = nullptr;
  uint32_t id = 0;  ///< Dense within each kind of node.
  uint32_t weight = 1;
  size_t hash = 0;
  std::span<const SymbolId> symbols;
};

enum class AtomKind : uint8_t {
  Symbol,
  Product,    ///< Of two or more `factors`, none of them a product.
  FloorDiv,   ///< `operands[0] // operands[1]`
  Mod,        ///< `operands[0] % operands[1]`, for a symbolic divisor. `x % c` is `x - c*(x // c)`.
  Min,        ///< Of two or more `operands`.
  Max,        ///< Of two or more `operands`.
  Broadcast,  ///< The first of the `operands` that is not 1, or else 1.
  Select,     ///< `operands[0] if condition else operands[1]`
  Floor,      ///< `floor(real)`
};

struct Atom : Interned {
  AtomKind kind = AtomKind::Symbol;
  SymbolId symbol;
  std::span<const Atom* const> factors;
  std::span<const Expr> operands;
  Cond condition;
  Real real;
};

struct Term {
  const Atom* atom;
  int64_t coefficient;

  bool operator==(const Term&) const = default;
};

/// One or more terms, oldest atom first, with no zero coefficient.
struct Sum : Interned {
  std::span<const Term> terms;
  mutable const Sum* negation = nullptr;  ///< Once it has been asked for.
};

/// Negations are pushed inward. A comparison's coefficients have no common factor.
enum class CondKind : uint8_t { True, False, NonNegative, Zero, NonZero, And, Or };

struct CondNode : Interned {
  CondKind kind = CondKind::True;
  Expr expr;                                   ///< What a comparison compares with 0.
  std::span<const Cond> parts;                 ///< Of And and Or.
  mutable const CondNode* negation = nullptr;  ///< Once it has been asked for.

  bool is_comparison() const {
    return kind == CondKind::NonNegative || kind == CondKind::Zero || kind == CondKind::NonZero;
  }
};

struct RealNode : Interned {
  RealOp op = RealOp::FromInt;
  Precision precision = Precision::Single;
  Expr integer;  ///< Of FromInt.
  Real a, b;
};

inline std::span<const Term> terms_of(Expr e) { return e.sum() ? e.sum()->terms : std::span<const Term>(); }

/// The factors of a product, or the atom itself. `atom` must outlive the result.
inline std::span<const Atom* const> factors_of(const Atom* const& atom) {
  return atom->kind == AtomKind::Product ? atom->factors : std::span(&atom, 1);
}

/// The atom, if the expression is nothing else.
inline const Atom* atom_of(Expr e) {
  const std::span<const Term> terms = terms_of(e);
  return terms.size() == 1 && terms[0].coefficient == 1 && e.offset() == 0 ? terms[0].atom : nullptr;
}

Expr to_expr(const Atom* atom);
Expr to_expr(const Term& term);

}  // namespace sw
