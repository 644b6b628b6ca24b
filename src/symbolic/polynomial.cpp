// Sums and products: the ring that all other operations are atoms of.
#include <algorithm>
#include <numeric>

#include "symbolic/pool.h"

namespace sw {
namespace {

/// Multiplying out more terms than this counts as an overflow.
constexpr size_t kMaxProductTerms = 4096;

bool older(const Atom* a, const Atom* b) { return a->id < b->id; }

/// The factors of a monomial, where null is the monomial 1.
Factors factors(const Atom* atom) { return atom ? Factors(factors_of(atom)) : Factors(); }

/// The greatest term by degree, then by youngest factor: an order that multiplication preserves.
Term leading_term(Expr e) {
  if (e.is_constant()) return {nullptr, e.offset()};
  return std::ranges::max(terms_of(e), [](const Term& a, const Term& b) {
    const auto x = factors_of(a.atom);
    const auto y = factors_of(b.atom);
    if (x.size() != y.size()) return x.size() < y.size();
    return std::lexicographical_compare(x.rbegin(), x.rend(), y.rbegin(), y.rend(), older);
  });
}

std::optional<Expr> divide_terms(const Term& a, const Term& b) {
  if (b.coefficient != -1 && a.coefficient % b.coefficient != 0) return std::nullopt;
  Factors rest = factors(a.atom);
  for (const Atom* factor : factors(b.atom)) {
    const auto found = std::find(rest.begin(), rest.end(), factor);
    if (found == rest.end()) return std::nullopt;
    rest.erase(found);
  }
  return multiply(std::move(rest)) * checked_narrow(Wide{a.coefficient} / b.coefficient);
}

}  // namespace

void Polynomial::add(Expr e, int64_t coefficient) {
  if (coefficient == 0) return;
  offset_ = checked_add(offset_, checked_mul(e.offset(), coefficient));
  for (const Term& term : terms_of(e)) add(term.atom, checked_mul(term.coefficient, coefficient));
}

Expr Polynomial::build() {
  std::sort(terms_.begin(), terms_.end(), [](const Term& a, const Term& b) { return older(a.atom, b.atom); });
  size_t kept = 0;
  for (size_t i = 0; i < terms_.size();) {
    Term merged = terms_[i];
    for (++i; i < terms_.size() && terms_[i].atom == merged.atom; ++i)
      merged.coefficient = checked_add(merged.coefficient, terms_[i].coefficient);
    if (checked_abs(merged.coefficient) != 0) terms_[kept++] = merged;
  }
  terms_.resize(kept);
  if (terms_.empty()) return offset_;
  return {terms_[0].atom->pool->intern(terms_.span()), offset_};
}

std::optional<SymbolId> Expr::symbol() const {
  const Atom* atom = atom_of(*this);
  return atom && atom->kind == AtomKind::Symbol ? std::optional(atom->symbol) : std::nullopt;
}

std::span<const SymbolId> Expr::symbols() const { return sum_ ? sum_->symbols : std::span<const SymbolId>(); }
bool Expr::mentions(SymbolId symbol) const { return std::ranges::binary_search(symbols(), symbol); }
uint32_t Expr::weight() const { return sum_ ? sum_->weight + (offset_ == 0 ? 0 : 1) : 0; }
size_t Expr::hash() const { return hash_mix(sum_ ? sum_->hash : 0, static_cast<size_t>(offset_)); }

std::optional<SmallVector<int64_t>> as_numbers(std::span<const Expr> expressions) {
  SmallVector<int64_t> numbers;
  for (const Expr e : expressions) {
    if (!e.is_constant()) return std::nullopt;
    numbers.push_back(e.offset());
  }
  return numbers;
}

Expr to_expr(const Atom* atom) { return atom->pool->expr(atom); }
Expr to_expr(const Term& term) { return to_expr(term.atom) * term.coefficient; }

Expr operator+(Expr a, Expr b) {
  if (a.is_constant() || b.is_constant()) return {a.sum() ? a.sum() : b.sum(), checked_add(a.offset(), b.offset())};
  Polynomial result;
  result.add(a);
  result.add(b);
  return result.build();
}

Expr operator-(Expr a, Expr b) {
  if (b.is_constant()) return {a.sum(), checked_sub(a.offset(), b.offset())};
  if (a.sum() == b.sum()) return checked_sub(a.offset(), b.offset());
  if (a.is_constant() && b.sum()->negation)
    return {b.sum()->negation, checked_add(a.offset(), checked_mul(b.offset(), -1))};
  Polynomial result;
  result.add(a);
  result.add(b, -1);
  const Expr difference = result.build();
  if (a.is_constant()) b.sum()->negation = difference.sum();
  return difference;
}

Expr operator-(Expr a) { return Expr(0) - a; }

Expr operator*(Expr a, Expr b) {
  if (a.is_constant() && b.is_constant()) return checked_mul(a.offset(), b.offset());
  if (a == 1) return b;
  if (b == 1) return a;
  if (terms_of(a).size() * terms_of(b).size() > kMaxProductTerms) throw Overflow();

  Polynomial result;
  result.add(a, b.offset());
  result.add(Expr(b.sum(), 0), a.offset());
  for (const Term& x : terms_of(a)) {
    for (const Term& y : terms_of(b)) {
      Factors both(factors_of(x.atom));
      both.append(factors_of(y.atom));
      result.add(multiply(std::move(both)), checked_mul(x.coefficient, y.coefficient));
    }
  }
  return result.build();
}

Expr sum(std::span<const Expr> terms) {
  Polynomial result;
  for (const Expr term : terms) result.add(term);
  return result.build();
}

Expr product(std::span<const Expr> factors) {
  if (std::ranges::find(factors, Expr(0)) != factors.end()) return 0;
  Expr symbolic = 1;
  int64_t constant = 1;
  for (const Expr factor : factors) {
    if (factor.is_constant())
      constant = checked_mul(constant, factor.offset());
    else
      symbolic *= factor;
  }
  return symbolic * constant;
}

Expr multiply(Factors factors) {
  if (factors.empty()) return 1;
  if (factors.size() == 1) return to_expr(factors[0]);
  std::sort(factors.begin(), factors.end(), older);
  return to_expr(factors[0]->pool->intern(Atom{.kind = AtomKind::Product, .factors = factors}));
}

int64_t content(Expr e) {
  int64_t divisor = 0;
  for (const Term& term : terms_of(e)) divisor = std::gcd(divisor, term.coefficient);
  return divisor;
}

Expr common_factor(std::span<const Expr> es) {
  int64_t divisor = 0;
  std::optional<Factors> shared;
  for (const Expr e : es) {
    divisor = std::gcd(divisor, std::gcd(content(e), checked_abs(e.offset())));
    if (e.offset() != 0) shared.emplace();
    for (const Term& term : terms_of(e)) {
      const auto own = factors_of(term.atom);
      if (!shared) shared.emplace(own);
      Factors both;
      std::set_intersection(shared->begin(), shared->end(), own.begin(), own.end(), std::back_inserter(both), older);
      shared = std::move(both);
    }
  }
  return shared ? multiply(std::move(*shared)) * divisor : Expr(1);
}

Cofactor take_out(Expr e, const Atom* atom) {
  Polynomial coefficient;
  Polynomial rest(e.offset());
  for (const Term& term : terms_of(e)) {
    if (const auto quotient = divide_terms(term, {atom, 1}))
      coefficient.add(*quotient);
    else
      rest.add(term.atom, term.coefficient);
  }
  return {coefficient.build(), rest.build()};
}

std::optional<Expr> exact_quotient(Expr a, Expr b) {
  if (b == 0) return std::nullopt;
  if (b == 1) return a;
  if (a == b) return 1;

  // Long division. The leading term shrinks at each step, so it ends.
  const Term divisor = leading_term(b);
  Expr quotient = 0;
  while (a != 0) {
    const std::optional<Expr> step = divide_terms(leading_term(a), divisor);
    if (!step || terms_of(quotient).size() > kMaxProductTerms) return std::nullopt;
    quotient += *step;
    a -= *step * b;
  }
  return quotient;
}

}  // namespace sw
