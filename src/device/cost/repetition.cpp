// A decoder that attends to `past + i + 1` keys on trip `i` costs `c*(past + i + 1)` there. Each term is a factor that
// stays the same, times one that varies, and only the second is summed: over `n` trips, `c*(past + 1)*n` and
// `c*(n*(n - 1)//2)`. A factor with no closed sum, such as a size that depends on data, gets a symbol for its sum.
#include "device/cost/repetition.h"

#include "symbolic/nodes.h"

namespace sw {
namespace {

constexpr int64_t kHighestDegree = 4;
/// The factorial of the next degree, which clears the denominators of all sums.
constexpr int64_t kScale = 120;
/// So many trips are added up one by one, if there is no closed form.
constexpr int64_t kMaxListedTrips = 64;

}  // namespace

Repetition::Repetition(const Facts& facts, NodeId owner, Expr times)
    : facts_(facts), owner_(owner), times_(facts.scope.simplify(times)) {
  if (const auto found = facts.trip_numbers.find(owner); found != facts.trip_numbers.end()) trip_ = found->second;
}

bool Repetition::varies(std::span<const SymbolId> symbols) const {
  return trip_ && !symbols.empty() && symbols.back() >= trip_;
}

Expr Repetition::total(Expr each) {
  if (!varies(each.symbols()) || times_ == 0) return times_ * each;
  Exprs closed{kScale * times_ * each.offset()};
  Exprs named;
  for (const Term& term : terms_of(each)) {
    Expr steady = term.coefficient;
    Expr varying = 1;
    for (const Atom* factor : factors_of(term.atom)) (varies(factor->symbols) ? varying : steady) *= to_expr(factor);
    if (const std::optional<Expr> scaled = scaled_sum(varying))
      closed.push_back(steady * *scaled);
    else if (term.coefficient > 0)
      named.push_back(steady * named_sum(varying));
    else  // The symbols of a difference would not know that it is never negative.
      return named_sum(each);
  }
  return floor_div(sum(closed), kScale) + sum(named);
}

/// The sum over the trips times `kScale`, if it has a closed form. For a polynomial `f` with forward differences `D`,
/// the sum of `f(i)` for `i < n` is that of `D^k f(0) * binomial(n, k + 1)` over all `k`.
std::optional<Expr> Repetition::scaled_sum(Expr each) const {
  if (!varies(each.symbols())) return kScale * times_ * each;
  if (each.symbols().back() != trip_) return std::nullopt;
  const Expr trip = facts_.scope.expr(trip_);
  Expr total = 0;
  Expr falling = 1;
  int64_t factorial = 1;
  Expr difference = each;
  for (int64_t k = 0; k <= kHighestDegree && difference != 0; ++k) {
    falling *= times_ - k;
    factorial *= k + 1;
    total += substitute(difference, trip_, 0) * falling * (kScale / factorial);
    difference = substitute(difference, trip_, trip + 1) - difference;
  }
  if (difference == 0) return total;

  const std::optional<int64_t> trips = times_.constant();
  if (!trips || *trips > kMaxListedTrips) return std::nullopt;
  Exprs terms;
  for (int64_t i = 0; i < *trips; ++i) terms.push_back(substitute(each, trip_, i));
  return kScale * sum(terms);
}

Expr Repetition::named_sum(Expr each) {
  if (const auto known = sums_.find(each); known != sums_.end()) return known->second;
  Scope& scope = facts_.scope;
  const Bounds per_trip = scope.bounds(each);
  const Bounds all = per_trip * scope.bounds(times_);
  const bool is_data = facts_.kind_of(each.symbols()) == SymbolKind::Data;
  return sums_[each] = scope.declare_numbered(
             {.name = "sum",
              .kind = is_data ? SymbolKind::Data : SymbolKind::Unknown,
              .declared = Bounds::between(all.lower(), all.upper()),
              .at_most = per_trip.high() ? std::optional(times_ * *per_trip.high()) : std::nullopt,
              .origin = static_cast<uint32_t>(owner_.index())});
}

}  // namespace sw
