// A guess at what one loop-carried value is at the start of trip `i`, refined until it is inductive.
//
// The guess has the structure of a fact, with a *slot* for each size and element. A *round* analyses the body once,
// on the guess for trip `i`, and compares what comes out with the guess for trip `i + 1`.
//
// Say a cache starts as `[past, 64]`, and each trip appends two rows:
//
//   round   slot 0 is            enters as     leaves as          so
//   1       Closed: `past`       past          past + 2           refuted: set it Free
//   2       Free                 x             x + 2              the step is 2: guess `past + 2*i`
//   3       Closed: that guess   past + 2*i    past + 2*(i + 1)   confirmed, and after `n` trips it is `past + 2*n`
//
// Slot 1 is 64 throughout. Had each trip appended 0 to 2 rows, as its data chose, no closed form would fit `x + rows`.
// The slot would become Bounded, by `past <= x <= past + 2*i`, and later rounds would drop any bound that they
// could not prove of the next trip. A slot gets few guesses and a dropped bound never returns, so the rounds end.
#pragma once

#include <optional>
#include <vector>

#include "analysis/context.h"

namespace sw {

class Carried {
 public:
  /// `index` numbers the trips. It and all younger symbols belong to the body.
  Carried(Context& cx, Tensor initial, SymbolId index);

  /// The fact at the start of trip `index`, with new symbols for open slots. Call inside the trial.
  Tensor enter();
  /// Compares the guess with what the trip gave, inside the same trial, and weakens it if that refutes it. Returns
  /// whether it stands. `all` is every value that the loop carries, this one included.
  bool confirm(const Tensor& next, std::span<const Carried> all);
  /// Keeps the dtype alone, which needs no confirming.
  void give_up();
  /// Whether every size, and the rank, has a closed form.
  bool is_solved() const;
  /// The fact after so many trips.
  Tensor after(Expr trips);

 private:
  enum class Form : uint8_t {
    Closed,   ///< Equal to `closed`.
    Free,     ///< Anything: a symbol stands for it, to see what a trip does to that.
    Bounded,  ///< Within `low..high` and `bounds`.
  };
  /// What a slot stands for: a size or an element of a tensor, a sequence's length, or the sum of its items' sizes.
  enum class Role : uint8_t { Size, Value, Length, Total };

  struct Slot {
    Role role;
    size_t position;  ///< The axis, or the element's place.
    Expr initial;
    Form form = Form::Closed;
    bool was_free = false;          ///< In an earlier round than this.
    bool follows_data = false;      ///< A tensor of data may well have sizes that do not.
    Expr closed;                    ///< Over `index` and the symbols from outside the loop.
    std::optional<Expr> low, high;  ///< Likewise.
    Bounds bounds;                  ///< Always holds the initial value, whatever a trial assumes.
    Bounds wider;                   ///< What to try if `bounds` fail.
    Expr current;                   ///< What it entered this round as.
  };

  bool weaken_to(const Tensor& next);
  bool weaken_contents_to(const Contents& next);
  void weaken_axis_to(ItemAxis& own, const ItemAxis& next) const;
  void add_slot(Role role, size_t position, Expr initial);
  void drop_slots(Role role);
  std::optional<Expr> read(const Tensor& tensor, const Slot& slot) const;
  Tensor build(FunctionRef<Expr(Slot&)> value);
  Expr open_symbol(const Slot& slot, Expr trips);

  bool confirm(Slot& slot, Expr next, std::span<const Carried> all);
  bool confirm_bounds(Slot& slot, Expr next) const;
  void guess_form(Slot& slot, Expr next, std::span<const Carried> all);
  std::optional<Expr> guess_closed_form(const Slot& slot, Expr next) const;
  void guess_bounds(Slot& slot, Expr next) const;
  bool mentions_data(Expr e) const;
  bool is_outer(Expr e) const { return e.is_constant() || e.symbols().back() < index_; }
  Expr index() const { return cx_.scope().expr(index_); }
  Expr at(Expr e, Expr trip) const { return substitute(e, index_, trip); }

  Context& cx_;
  SymbolId index_;
  Tensor pattern_;  ///< What no trip has changed so far. The slots overwrite parts of it.
  std::vector<Slot> slots_;
  int widenings_ = 0;
};

}  // namespace sw
