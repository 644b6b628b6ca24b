// The reasoning behind Scope: bounds, proofs, simplification and learning, which call on each other.
//
// Each part has its own file. All are sound by one argument: an expression is only ever replaced by
// one that is equal to it, or in a proof of `p >= 0` by one that is no greater, at every point that
// the knowledge allows. Running out of fuel or depth leaves a question open.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "symbolic/knowledge.h"
#include "symbolic/scope.h"

namespace sw {

/// Answers by node id, each valid for one stamp.
template <class T>
class Memo {
 public:
  const T* find(uint32_t id, uint64_t stamp) const {
    return id < entries_.size() && entries_[id].stamp == stamp ? &entries_[id].answer : nullptr;
  }
  T store(uint32_t id, uint64_t stamp, T answer) {
    if (id >= entries_.size()) entries_.resize(id + id / 2 + 16);
    entries_[id] = {stamp, answer};
    return answer;
  }

 private:
  struct Entry {
    uint64_t stamp = 0;
    T answer{};
  };
  std::vector<Entry> entries_;
};

/// Counts one level of recursion for as long as it lives.
class Depth {
 public:
  explicit Depth(int& counter) : counter_(counter) { ++counter_; }
  Depth(const Depth&) = delete;
  Depth& operator=(const Depth&) = delete;
  ~Depth() { --counter_; }

 private:
  int& counter_;
};

class Solver {
 public:
  /// Quick bounds are plain interval arithmetic. Tight ones are exact for each lone symbol.
  enum class Effort : uint8_t { Quick, Tight };

  Pool pool;
  Knowledge known;
  std::vector<Knowledge::Mark> trials;
  HashMap<std::string, uint32_t> name_counts;
  uint64_t float_fits = 0;

  /// Gives a query from outside its budget.
  void refuel() { fuel_ = kFuel; }

  // ranging.cpp
  Bounds range(Expr e, Effort effort);
  /// `open` stands in for the missing end of an unbounded integer.
  RealBounds range(Real r, double open);
  /// Tight bounds, improved by proofs.
  Bounds best_range(Expr e);

  // proving.cpp
  /// Whether `p >= 0` is proved, for a simplified `p`.
  bool prove(Expr p) { return prove(p, kProofDepth); }
  Truth judge(Cond simplified);

  // simplifying.cpp
  Expr simplify(Expr e);
  Cond simplify(Cond c);
  Real simplify(Real r);

  // learning.cpp
  bool assume(Cond c);

  // presenting.cpp
  Expr present(Expr e);
  Cond solve(Cond c);

  // rounding.cpp
  std::optional<Expr> round(Real r, bool up);
  std::optional<Expr> integer(Real r);

 private:
  static constexpr int kFuel = 400;
  static constexpr int kProofDepth = 8;
  static constexpr int kMaxCases = 2;  ///< Case splits inside one another.
  /// Only so many of a symbol's relations, the newest, are looked at.
  static constexpr size_t kMaxRelations = 16;

  /// Assumes one case of a split for as long as it lives.
  class Case {
   public:
    explicit Case(Solver& solver) : known_(solver.known), mark_(known_.mark()), depth_(solver.cases_) {}
    Case(const Case&) = delete;
    Case& operator=(const Case&) = delete;
    ~Case() { known_.undo(mark_); }

   private:
    Knowledge& known_;
    Knowledge::Mark mark_;
    Depth depth_;
  };
  bool may_split() { return cases_ < kMaxCases && --fuel_ > 0; }

  template <class T>
  static std::vector<T> newest(std::span<const T> items) {
    return {items.rbegin(), items.rbegin() + static_cast<std::ptrdiff_t>(std::min(items.size(), kMaxRelations))};
  }

  Bounds range(const Atom& atom, Effort effort);
  Bounds range_of_operation(const Atom& atom, Effort effort);
  Bounds tight_range(Expr sum);
  Bounds proved_range(Expr e);
  std::optional<Bounds> image(Expr sum);
  bool is_related(std::span<const SymbolId> symbols) const;
  /// The value with every symbol at its least, or at its greatest or a large one.
  std::optional<int64_t> at_corner(Expr e, bool high) const;
  std::optional<int64_t> corner(SymbolId symbol, bool high) const;
  /// Whether the relations of these symbols allow that corner.
  bool allows_corner(std::span<const SymbolId> symbols, bool high) const;
  /// Whether some allowed corner shows that a proof of `p >= 0`, or of `c`, is bound to fail.
  bool fails_at_a_corner(Expr p) const;
  bool fails_at_a_corner(Cond c) const;

  bool prove(Expr p, int depth);
  bool prove_by_inequality(Expr p, int depth);
  bool prove_by_cases(Expr p, int depth);
  bool prove_by_relaxing(Expr p, int depth);
  bool prove_by_shifting(Expr p, int depth);
  Truth judge_zero(Expr p);
  Truth judge_lone_symbol(Cond c);
  bool is_contradictory(Cond c);

  Expr simplify(const Atom& atom);
  Expr simplify_symbol(SymbolId symbol);
  Expr simplify_product(const Atom& atom);
  Expr simplify_division(const Atom& atom);
  Expr simplify_extremum(const Atom& atom);
  Expr simplify_broadcast(const Atom& atom);
  Expr simplify_select(const Atom& atom);
  Expr without_settled_atoms(Expr e);
  Expr with_divisions_merged(Expr e);
  Cond without_nonzero_factors(Cond comparison);

  bool assume_non_negative(Cond c);
  bool assume_zero(Cond c);
  bool assume_non_zero(Cond c);
  bool replace(SymbolId symbol, Expr value);
  bool restrict(SymbolId symbol, const SizeSet& values);
  bool restrict(const Atom& atom, const Bounds& bounds);
  bool narrow_terms(Expr non_negative);
  bool revisit(SymbolId symbol);

  Expr present(const Term& term);
  Cond without_subsumed(Cond disjunction);

  struct Fraction;
  std::optional<Fraction> fraction(Real r);
  std::optional<Fraction> fraction_of_operation(const RealNode& node);
  bool fits(Expr e, int64_t limit);
  std::optional<Expr> round_by_trial(Real r, bool up);

  Memo<Bounds> quick_, tight_, best_;
  Memo<std::optional<Bounds>> images_;
  Memo<Truth> lone_truths_;
  Memo<Expr> simple_sums_, simple_atoms_, staircases_;
  Memo<Cond> simple_conds_;
  int fuel_ = kFuel;
  int cases_ = 0;
  int simplifying_ = 0;
  int propagating_ = 0;
};

}  // namespace sw
