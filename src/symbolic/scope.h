// Symbols, what has been assumed about them, and the questions that this lets us answer.
//
// Every answer holds at each point that meets the assumptions and at which the expression has a
// value. Budgets count steps, so answers are the same on every run. A scope owns the expressions
// over its symbols, and caches as it answers: use it from one thread at a time.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "symbolic/bounds.h"
#include "symbolic/expr.h"
#include "symbolic/real.h"
#include "symbolic/size_set.h"
#include "symbolic/symbol.h"

namespace sw {

enum class Truth : uint8_t { False, True, Unknown };

class Solver;

class Scope {
 public:
  Scope();
  Scope(Scope&&) noexcept;
  Scope& operator=(Scope&&) noexcept;
  ~Scope();

  /// A new symbol. A name that is taken, or that Python reserves, gets a suffix.
  Expr declare(Symbol symbol);
  /// The same, numbered: `nonzero` becomes `nonzero0`, then `nonzero1`.
  Expr declare_numbered(Symbol symbol);
  /// Gives a symbol another name. One that has this name already moves to a numbered one.
  void rename(SymbolId id, std::string_view name);
  std::optional<SymbolId> find(std::string_view name) const;
  const Symbol& symbol(SymbolId id) const;
  Expr expr(SymbolId id) const;
  IdRange<SymbolId> symbols() const;

  /// Makes `condition` known from here on. If that is seen to leave no point at all, it changes
  /// nothing and returns false.
  bool assume(Cond condition);

  /// Two moments with the same epoch know the same of the symbols that both have.
  uint64_t epoch() const;
  /// Whether all that is known now stays known, as no trial is under way.
  bool is_lasting() const;
  /// Whether nothing has been learnt of these symbols themselves since that epoch.
  bool is_quiet_since(uint64_t epoch, std::span<const SymbolId> symbols) const;

  /// Forgets, when it ends, all that was assumed while it lived. Symbols stay declared.
  class Trial {
   public:
    explicit Trial(Scope& scope);
    Trial(const Trial&) = delete;
    Trial& operator=(const Trial&) = delete;
    ~Trial();

   private:
    Solver& solver_;
  };

  Truth decide(Cond condition);
  bool provably(Cond condition) { return decide(condition) == Truth::True; }
  bool possibly(Cond condition) { return decide(condition) != Truth::False; }
  bool provably_equal(Expr a, Expr b);

  Bounds bounds(Expr e);
  RealBounds bounds(Real r);
  /// The values left to a symbol by its range and the assumptions on it alone. Absent if it has no
  /// least value.
  std::optional<SizeSet> values(SymbolId id);

  /// An equal expression in the form best for further reasoning.
  Expr simplify(Expr e);
  Cond simplify(Cond c);
  Real simplify(Real r);
  /// An equal expression in the form best for reading: `height`, not `32*(height//32)`.
  Expr present(Expr e);
  /// An equivalent condition, solved as far as possible and fit for reading: `seq <= 512`. It leans
  /// on the assumptions, so call it before assuming `c`.
  Cond solve(Cond c);

  /// Rounds to an integer, as integer arithmetic where the float operations are exact. Absent if
  /// `r` is not provably finite, given that a size is.
  std::optional<Expr> floor(Real r);
  std::optional<Expr> ceil(Real r);
  /// The integer that `r` always equals, if it is seen to.
  std::optional<Expr> integer(Real r);
  /// How often an answer so far took an unbounded size to be small enough for exact float arithmetic.
  uint64_t float_fits_assumed() const;

 private:
  std::unique_ptr<Solver> solver_;
};

}  // namespace sw
