// Soundness rests on induction alone: the guesses hold at trip 0 by construction, and the last round
// shows that a trip which starts from them, and succeeds, ends in them.
#include "analysis/control/loops.h"

#include <algorithm>
#include <limits>

#include "analysis/control/branches.h"
#include "analysis/control/carried.h"
#include "analysis/normalize.h"
#include "analysis/sweep.h"
#include "symbolic/nodes.h"

namespace sw {
namespace {

constexpr int kMaxRounds = 24;
constexpr int64_t kMaxUnrolled = 32;

class LoopSolver {
 public:
  LoopSolver(Context& cx, const Loop& loop) : cx_(cx), loop_(loop), facts_(Sweep::of(cx).facts()) {
    // Exporters write the largest integer for "no limit".
    if (loop.limit && *loop.limit != std::numeric_limits<int64_t>::max()) most_ = max(*loop.limit, 0);
    enter_ = cx.scope().simplify(loop.enter && (most_ ? ge(*most_, 1) : Cond(true)));
  }

  LoopResult solve() {
    if (enter_.is_false()) return no_trips();
    start();
    for (int rounds = 1;; ++rounds) {
      LedgerMark mark(facts_);
      const bool is_last = rounds >= kMaxRounds || Sweep::of(cx_).is_exhausted();
      if (is_last) std::ranges::for_each(carried_, &Carried::give_up);
      const Round round = run_round(mark);
      if (round.failure) {
        mark.take_back_all();
        cx_.require(*round.failure);
        return no_trips();
      }
      if (is_last) cx_.unchecked("the loop was not followed to the end");

      // A trip count that the first confirmed round reveals makes the body's facts sharper.
      const bool fewer_trips = !is_last && round.stands && count_trips(round.trip.again);
      const bool is_done = round.stands && !fewer_trips;
      if (is_last || (is_done && !is_worth_unrolling())) return finish(round.trip, mark.take_requirements());
      mark.take_back_all();
      if (fewer_trips) start();
      if (std::optional<LoopResult> result = is_done ? unroll() : std::nullopt) return std::move(*result);
    }
  }

 private:
  struct Round {
    Trip trip;
    bool stands = true;
    std::optional<Requirement> failure;
  };

  void start() {
    // With one trip at most the index is 0, but it must be a symbol all the same.
    const Wide last = most_ ? std::max<Wide>(cx_.bounds(*most_).upper() - 1, 1) : Bounds::kInfinity;
    first_local_ = SymbolId(cx_.scope().symbols().count);
    index_ = cx_.fresh("trip", SymbolKind::Unknown, Bounds::between(0, last));
    carried_.clear();
    for (const Tensor& initial : loop_.carried) carried_.emplace_back(cx_, initial, first_local_);
  }

  LoopResult no_trips() {
    facts_.trips[cx_.node_id()] = 0;
    return {.trips = 0, .carried = loop_.carried};
  }

  bool is_local(std::span<const SymbolId> symbols) const { return !symbols.empty() && symbols.back() >= first_local_; }
  bool is_of_index(std::span<const SymbolId> symbols) const {
    return symbols.empty() || symbols.back() <= *index_.symbol();
  }

  Round run_round(const LedgerMark& mark) {
    Round round;
    const Scope::Trial trial(cx_.scope());
    try {
      cx_.expect(cx_.scope().assume(enter_ && (most_ ? lt(index_, *most_) : Cond(true))), "the loop makes no trip");
      Tensors entering;
      for (Carried& value : carried_) entering.push_back(value.enter());
      Sweep::of(cx_).isolated([&] { round.trip = loop_.body(index_, std::move(entering)); });
      cx_.expect(round.trip.carried.size() == carried_.size(), "the body must return each carried value");
      if (!mark.error()) {
        for (size_t i = 0; i < carried_.size(); ++i)
          round.stands = carried_[i].confirm(round.trip.carried[i], carried_) && round.stands;
        for (Tensor& emitted : round.trip.emitted) require_steady(emitted);
      }
      round.trip.again = cx_.scope().simplify(round.trip.again);
    } catch (const Refuted& why) {
      round.failure = {!enter_, cx_.blamed_node(), why.what(), why.sides};
    }
    // Every round covers the first trip, so a body that fails in one can never be entered.
    if (const Finding* error = mark.error()) round.failure = {!enter_, error->node, error->message, error->sides};
    return round;
  }

  bool is_worth_unrolling() const {
    const bool is_short = !most_ || most_->constant().value_or(kMaxUnrolled + 1) <= kMaxUnrolled;
    const bool is_solved = std::ranges::all_of(carried_, &Carried::is_solved) && exits_early_ == SymbolKind::Input;
    return !unrolled_ && enter_.is_true() && is_short && !is_solved && exits_early_ != SymbolKind::Data;
  }

  /// Follows a short loop trip by trip, if each trip says whether there is another.
  std::optional<LoopResult> run_each_trip(const LedgerMark& mark) try {
    const Scope::Trial trial(cx_.scope());
    Trip trip{.carried = loop_.carried};
    for (int64_t done = 0; done < kMaxUnrolled && !Sweep::of(cx_).is_exhausted();) {
      const Tensors before = std::move(trip.emitted);
      Sweep::of(cx_).isolated([&] { trip = loop_.body(done++, std::move(trip.carried)); });
      if (mark.error() ||
          !std::ranges::equal(before, std::span(trip.emitted).first(before.size()), {}, &Tensor::shape, &Tensor::shape))
        break;
      const Truth again = most_ == done ? Truth::False : cx_.decide(trip.again);
      if (again == Truth::Unknown) break;
      if (again == Truth::False) return LoopResult{done, std::move(trip.carried), std::move(trip.emitted)};
    }
    return std::nullopt;
  } catch (const Refuted&) {
    return std::nullopt;
  }

  std::optional<LoopResult> unroll() {
    unrolled_ = true;
    LedgerMark mark(facts_);
    std::optional<LoopResult> result = run_each_trip(mark);
    if (!result) {
      mark.take_back_all();
      return std::nullopt;
    }
    // The body's facts must speak of all trips, and not of the last.
    const std::vector<Requirement> requirements = mark.take_requirements();
    LedgerMark general(facts_);
    run_round(general);
    general.take_back_all();
    for (const Requirement& requirement : requirements) cx_.require(requirement);
    facts_.trips[cx_.node_id()] = result->trips;
    return result;
  }

  void require_steady(Tensor& emitted) {
    if (!emitted.shape) return cx_.unchecked("an emitted value's rank is unknown");
    for (Expr& size : *emitted.shape) {
      if (!is_of_index(size.symbols())) continue;
      const Expr first = substitute(size, *index_.symbol(), 0);
      cx_.require_of(size, first, eq(size, first), "an emitted value must have one shape on all trips");
      size = first;
    }
  }

  /// Reads the trip count off the condition. Returns whether that lowers the most trips.
  bool count_trips(Cond again) {
    if (counted_) return false;
    counted_ = true;
    std::optional<Expr> most = most_;
    const auto at_most = [&](Expr trips) { most = most ? min(*most, trips) : trips; };
    if (again.is_false()) at_most(1);
    for (const Cond part : again.is_false() ? SmallVector<Cond>() : again.conjuncts()) {
      const Expr p = part.node().expr;
      const bool is_inequality = part.node().kind == CondKind::NonNegative && is_of_index(part.symbols());
      const Expr start = is_inequality ? substitute(p, *index_.symbol(), 0) : 0;
      const std::optional<Expr> stride = is_inequality ? exact_quotient(start - p, index_) : std::nullopt;
      if (stride && !is_local(stride->symbols()) && cx_.provably(gt(*stride, 0))) {
        // `start - stride*i >= 0` first fails after trip `start // stride + 1`.
        at_most(max(floor_div(start, *stride) + 2, 1));
      } else {
        exits_early_ =
            std::max(exits_early_,
                     facts_.kind_of(without_index(part)) == SymbolKind::Data ? SymbolKind::Data : SymbolKind::Unknown);
      }
    }
    if (most) most = cx_.simplify(*most);
    return std::exchange(most_, most) != most;
  }

  std::vector<SymbolId> without_index(Cond c) const {
    std::vector<SymbolId> symbols(c.symbols().begin(), c.symbols().end());
    std::erase(symbols, *index_.symbol());
    return symbols;
  }

  Expr trips() {
    const bool enter_is_data = has_unnamed_element(cx_.scope(), enter_.symbols());
    if (counted_ && most_ && exits_early_ == SymbolKind::Input && !enter_is_data)
      return cx_.simplify(select(enter_, *most_, 0));
    const bool is_data = exits_early_ == SymbolKind::Data || (enter_is_data && exits_early_ == SymbolKind::Input);
    const Expr trips = cx_.declare(
        {.name = "trips",
         .kind = is_data ? SymbolKind::Data : SymbolKind::Unknown,
         .declared = Bounds::at_least(enter_.is_true() ? 1 : 0),
         .at_most = most_ ? std::optional(cx_.scope().present(cx_.simplify(max(*most_, 0)))) : std::nullopt});
    if (!enter_.is_true()) cx_.scope().assume((enter_ && ge(trips, 1)) || (!enter_ && eq(trips, 0)));
    return trips;
  }

  /// Whether a condition holds on all trips if it holds on the first and the last.
  bool is_convex(Cond c) const {
    const CondNode& node = c.node();
    const auto depends = [&](Cond part) { return part.mentions(*index_.symbol()); };
    if (!depends(c)) return true;
    if (node.kind == CondKind::Or && std::ranges::count_if(node.parts, depends) > 1) return false;
    if (!node.is_comparison()) return std::ranges::all_of(node.parts, [&](Cond part) { return is_convex(part); });
    const auto slope = exact_quotient(node.expr - substitute(node.expr, *index_.symbol(), 0), index_);
    return node.kind != CondKind::NonZero && slope && !is_local(slope->symbols());
  }

  void require_on_all_trips(Requirement requirement, Expr trips) {
    const Cond c = requirement.condition;
    if (!is_of_index(c.symbols())) {
      const bool on_data = facts_.kind_of(without_index(c)) == SymbolKind::Data;
      (on_data ? facts_.data_conditions : facts_.unchecked)
          .push_back({requirement.node, on_data ? requirement.reason : "its sizes change from trip to trip"});
      return;
    }
    if (!is_convex(c)) facts_.unchecked.push_back({requirement.node, "only the first and last trips were checked"});
    if (is_local(c.symbols())) requirement.sides.reset();
    for (const Expr trip : {Expr(0), trips - 1}) {
      requirement.condition = implies(enter_, substitute(c, *index_.symbol(), trip));
      cx_.require(requirement);
    }
  }

  LoopResult finish(const Trip& trip, const std::vector<Requirement>& requirements) {
    LoopResult result{.trips = trips(), .emitted = Tensors()};
    for (const Requirement& requirement : requirements) require_on_all_trips(requirement, result.trips);
    facts_.trips[cx_.node_id()] = result.trips;

    const bool ends_on_data = facts_.kind_of(result.trips.symbols()) == SymbolKind::Data;
    for (Carried& value : carried_) {
      Tensor& last = result.carried.emplace_back(value.after(result.trips));
      last.from_data = last.from_data || ends_on_data;
    }
    for (const Tensor& emitted : trip.emitted) {
      Tensor& steady = result.emitted->emplace_back(emitted.like());
      steady.from_data = emitted.from_data;
      for (Expr& size : steady.shape ? std::span(steady.shape->data(), steady.shape->size()) : std::span<Expr>()) {
        if (!is_local(size.symbols())) continue;
        cx_.unchecked("an emitted value's shape may change from trip to trip");
        size = cx_.fresh("emitted", facts_.kind_of(size.symbols()), meet(cx_.bounds(size), Bounds::at_least(0)));
      }
    }
    return result;
  }

  Context& cx_;
  const Loop& loop_;
  Facts& facts_;
  Cond enter_;
  std::optional<Expr> most_;  ///< The most trips, given that there is one.
  bool counted_ = false;
  bool unrolled_ = false;
  SymbolKind exits_early_ = SymbolKind::Input;  ///< What else the number of trips depends on.
  SymbolId first_local_;
  Expr index_;
  std::vector<Carried> carried_;
};

}  // namespace

LoopResult solve_loop(Context& cx, const Loop& loop) { return LoopSolver(cx, loop).solve(); }

}  // namespace sw
