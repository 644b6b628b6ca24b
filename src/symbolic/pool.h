// The owner of symbols and interned nodes. Equal structure gives the same node.
#pragma once

#include <deque>
#include <memory_resource>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/hash_map.h"
#include "symbolic/nodes.h"
#include "symbolic/symbol.h"

namespace sw {

class Pool {
 public:
  Pool() = default;
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  /// The name must be free.
  SymbolId add(Symbol symbol);
  /// So must this one.
  void rename(SymbolId id, std::string name);
  const Symbol& symbol(SymbolId id) const { return symbols_[id.index()]; }
  std::optional<SymbolId> find(std::string_view name) const;
  size_t symbol_count() const { return symbols_.size(); }
  Expr expr(SymbolId id) const { return expr(symbol_atoms_[id]); }
  Expr expr(const Atom* atom) const { return {atom_sums_[atom->id], 0}; }

  /// Each takes a canonical node whose spans may be temporary, and fills in its `Interned` part.
  const Atom* intern(Atom atom);
  const Sum* intern(std::span<const Term> terms);
  Cond intern(CondNode node);
  Real intern(RealNode node);

 private:
  struct NodeHash {
    size_t operator()(const Interned* node) const { return node->hash; }
  };
  struct SameNode {
    bool operator()(const Atom* a, const Atom* b) const;
    bool operator()(const Sum* a, const Sum* b) const;
    bool operator()(const CondNode* a, const CondNode* b) const;
    bool operator()(const RealNode* a, const RealNode* b) const;
  };
  template <class Node>
  using Table = tsl::robin_set<const Node*, NodeHash, SameNode>;
  class Summary;

  template <class T>
  std::span<const T> keep(std::span<const T> items);
  template <class Node>
  const Node* insert(Table<Node>& table, Node node, Summary summary);

  std::pmr::monotonic_buffer_resource arena_;
  std::deque<Symbol> symbols_;
  HashMap<std::string_view, SymbolId> names_;
  IdVector<SymbolId, const Atom*> symbol_atoms_;
  std::vector<const Sum*> atom_sums_;
  Table<Atom> atoms_;
  Table<Sum> sums_;
  Table<CondNode> conds_;
  Table<RealNode> reals_;
};

/// A polynomial under construction.
class Polynomial {
 public:
  Polynomial() = default;
  explicit Polynomial(int64_t offset) : offset_(offset) {}

  void add(const Atom* atom, int64_t coefficient) { terms_.push_back({atom, coefficient}); }
  void add(Expr e, int64_t coefficient = 1);
  Expr build();

 private:
  SmallVector<Term, 8> terms_;
  int64_t offset_ = 0;
};

using Factors = SmallVector<const Atom*>;

/// The product of atoms in any order; 1 for none.
Expr multiply(Factors factors);
/// The greatest common divisor of the coefficients, the constant aside. 0 for a constant.
int64_t content(Expr e);
/// The greatest monomial, with a positive coefficient, that divides each of `es` term by term.
Expr common_factor(std::span<const Expr> es);

/// `e == coefficient*atom + rest`, with one factor `atom` taken out of each term that has it.
struct Cofactor {
  Expr coefficient;
  Expr rest;
};
Cofactor take_out(Expr e, const Atom* atom);

/// The constant divisor, if the atom is `x // c`.
inline std::optional<int64_t> constant_divisor(const Atom& atom) {
  return atom.kind == AtomKind::FloorDiv ? atom.operands[1].constant() : std::nullopt;
}

/// `e == scale*(dividend % divisor) + rest`, where that is shorter.
struct Remainder {
  int64_t scale;
  Expr dividend;
  int64_t divisor;
  Expr rest;
};
std::optional<Remainder> find_remainder(Expr e);

/// The operands of a min, max or broadcast, combined again.
Expr combine(AtomKind kind, std::span<const Expr> operands);
/// A comparison of `e` with 0.
Cond compare(CondKind kind, Expr e);
/// The atom `floor(r)`, with no attempt at integer arithmetic.
Expr floor_atom(Real r);

/// One level of a node built again from the images of its children.
using ExprMap = FunctionRef<Expr(Expr)>;
Expr map_children(const Atom& atom, ExprMap map);
Cond map_exprs(Cond c, ExprMap map);
Real map_exprs(Real r, ExprMap map);

/// One float operation on numbers.
double compute(RealOp op, double a, double b, Precision precision);

}  // namespace sw
