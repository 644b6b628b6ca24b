#include "symbolic/scope.h"

#include <limits>

#include "symbolic/parse.h"
#include "symbolic/solver.h"

namespace sw {
namespace {

/// Runs a query with a full budget. One whose arithmetic overflows gets the answer that says nothing.
template <class Answer, class Query>
Answer ask(Solver& solver, Answer nothing, const Query& query) {
  solver.refuel();
  try {
    return query();
  } catch (const Overflow&) {
    return nothing;
  } catch (const DivisionByZero&) {
    return nothing;
  }
}

/// The next free name among `stem0`, `stem1` and so on.
std::string numbered(Solver& solver, const std::string& stem) {
  uint32_t& count = solver.name_counts[stem];
  std::string name;
  do name = stem + std::to_string(count++);
  while (solver.pool.find(name) || !is_symbol_name(name));
  return name;
}

}  // namespace

Scope::Scope() : solver_(std::make_unique<Solver>()) {}
Scope::Scope(Scope&&) noexcept = default;
Scope& Scope::operator=(Scope&&) noexcept = default;
Scope::~Scope() = default;

Expr Scope::declare(Symbol symbol) {
  symbol.name = to_symbol_name(symbol.name);
  if (find(symbol.name)) {
    const std::string stem = symbol.name + "_";
    uint32_t& count = solver_->name_counts[stem];
    do symbol.name = stem + std::to_string(++count + 1);
    while (find(symbol.name));
  }
  const std::optional<Expr> at_most = symbol.at_most;
  if (at_most) symbol.declared = meet(symbol.declared, Bounds::at_most(bounds(*at_most).upper()));
  solver_->known.add_symbol(symbol.declared);
  const Expr declared = expr(solver_->pool.add(std::move(symbol)));
  if (at_most && !at_most->is_constant()) {
    // Nothing cached can mention the new symbol.
    Knowledge& known = solver_->known;
    const uint64_t epoch = known.epoch();
    known.add_relation(le(declared, simplify(*at_most)));
    known.keep_epoch(epoch);
  }
  return declared;
}

Expr Scope::declare_numbered(Symbol symbol) {
  symbol.name = numbered(*solver_, to_symbol_name(symbol.name));
  return declare(std::move(symbol));
}

void Scope::rename(SymbolId id, std::string_view name) {
  if (const std::optional<SymbolId> holder = find(name))
    solver_->pool.rename(*holder, numbered(*solver_, std::string(name) + "_other"));
  solver_->pool.rename(id, std::string(name));
}

std::optional<SymbolId> Scope::find(std::string_view name) const { return solver_->pool.find(name); }
const Symbol& Scope::symbol(SymbolId id) const { return solver_->pool.symbol(id); }
Expr Scope::expr(SymbolId id) const { return solver_->pool.expr(id); }
IdRange<SymbolId> Scope::symbols() const { return {solver_->pool.symbol_count()}; }

bool Scope::assume(Cond condition) {
  const Knowledge::Mark mark = solver_->known.mark();
  const bool consistent = ask(*solver_, true, [&] { return solver_->assume(condition); });
  if (consistent)
    solver_->known.commit();
  else
    solver_->known.undo(mark);
  return consistent;
}

uint64_t Scope::epoch() const { return solver_->known.epoch(); }

bool Scope::is_lasting() const { return solver_->trials.empty(); }

bool Scope::is_quiet_since(uint64_t epoch, std::span<const SymbolId> symbols) const {
  return solver_->known.last_news(symbols) <= epoch;
}

Scope::Trial::Trial(Scope& scope) : solver_(*scope.solver_) { solver_.trials.push_back(solver_.known.mark()); }

Scope::Trial::~Trial() {
  solver_.known.undo(solver_.trials.back());
  solver_.trials.pop_back();
}

Truth Scope::decide(Cond condition) {
  const Cond simple = simplify(condition);
  if (!simple.symbols().empty()) return Truth::Unknown;
  return simple.is_true() ? Truth::True : Truth::False;
}

bool Scope::provably_equal(Expr a, Expr b) {
  return a == b || ask(*solver_, false, [&] { return solver_->simplify(eq(a, b)).is_true(); });
}

Bounds Scope::bounds(Expr e) {
  if (e.is_constant()) return Bounds::exactly(e.offset());
  return ask(*solver_, Bounds(), [&] {
    const Expr simple = solver_->simplify(e);
    const Bounds found = solver_->best_range(simple);
    return simple == e ? found : meet(found, solver_->range(e, Solver::Effort::Quick));
  });
}

RealBounds Scope::bounds(Real r) {
  return ask(*solver_, RealBounds(),
             [&] { return solver_->range(solver_->simplify(r), std::numeric_limits<double>::infinity()); });
}

std::optional<SizeSet> Scope::values(SymbolId id) {
  std::optional<SizeSet> own = solver_->known.values(id);
  if (!own || !solver_->known.replacement(id)) return own;
  const Expr value = simplify(expr(id));
  if (const auto same = present(value).symbol(); same && *same != id) return values(*same);
  const std::optional<SizeSet> range = SizeSet::of(bounds(value));
  return range ? own->where(range->describe(expr(id))).value_or(*own) : own;
}

Expr Scope::simplify(Expr e) {
  return e.is_constant() ? e : ask(*solver_, e, [&] { return solver_->simplify(e); });
}

Cond Scope::simplify(Cond c) {
  return c.symbols().empty() ? c : ask(*solver_, c, [&] { return solver_->simplify(c); });
}

Real Scope::simplify(Real r) {
  return ask(*solver_, r, [&] { return solver_->simplify(r); });
}

Expr Scope::present(Expr e) {
  return e.is_constant() ? e : ask(*solver_, e, [&] { return solver_->present(e); });
}

Cond Scope::solve(Cond c) {
  return ask(*solver_, c, [&] { return solver_->solve(c); });
}

std::optional<Expr> Scope::floor(Real r) {
  return ask(*solver_, std::optional<Expr>(), [&] { return solver_->round(solver_->simplify(r), false); });
}

std::optional<Expr> Scope::ceil(Real r) {
  return ask(*solver_, std::optional<Expr>(), [&] { return solver_->round(solver_->simplify(r), true); });
}

std::optional<Expr> Scope::integer(Real r) {
  return ask(*solver_, std::optional<Expr>(), [&] { return solver_->integer(solver_->simplify(r)); });
}

uint64_t Scope::float_fits_assumed() const { return solver_->float_fits; }

}  // namespace sw
