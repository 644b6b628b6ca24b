// A guess at what one loop-carried value is at the start of trip `i`, refined until it is inductive.
//
// The guess has the structure of a fact, with a slot for each size and element. A slot starts out as
// "never changes". When a trip refutes that, the slot becomes a free symbol for one round, from whose
// next value a closed form or a pair of bounds is read off. Whatever a later round fails to confirm is
// dropped, so every slot settles after a few rounds.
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
  /// Compares the guess with what the trip gave, inside the same trial. Returns whether it stands.
  bool confirm(const Tensor& next, std::span<const Carried> all);
  /// Keeps the dtype alone, which needs no confirming.
  void give_up();
  /// Whether every size, and the rank, has a closed form.
  bool is_solved() const;
  /// The fact after so many trips.
  Tensor after(Expr trips);

 private:
  enum class Form : uint8_t { Closed, Free, Bounded };
  enum class Role : uint8_t { Size, Value, Length, Total };

  struct Slot {
    Role role;
    size_t position;
    Expr initial;
    Form form = Form::Closed;
    bool was_free = false;
    bool follows_data = false;      ///< A tensor of data may well have sizes that do not.
    Expr closed;                    ///< Over `index` and outer symbols.
    std::optional<Expr> low, high;  ///< Likewise.
    Bounds bounds;                  ///< Always holds the initial value, whatever a trial assumes.
    Bounds wider;                   ///< What to try if they fail.
    Expr current;                   ///< In this round.
  };

  bool weaken_to(const Tensor& next);
  bool weaken_contents_to(const Contents& next);
  void add_slot(Role role, size_t position, Expr initial);
  void drop_slots(Role role);
  std::optional<Expr> read(const Tensor& tensor, const Slot& slot) const;
  Tensor build(FunctionRef<Expr(Slot&)> value);
  Expr open_symbol(const Slot& slot, Expr trips);

  bool confirm(Slot& slot, Expr next, std::span<const Carried> all);
  std::optional<Expr> guess_closed_form(const Slot& slot, Expr next) const;
  void guess_bounds(Slot& slot, Expr next) const;
  bool mentions_data(Expr e) const;
  bool is_outer(Expr e) const { return e.is_constant() || e.symbols().back() < index_; }
  Expr at(Expr e, Expr trip) const { return substitute(e, index_, trip); }

  Context& cx_;
  SymbolId index_;
  Tensor pattern_;
  std::vector<Slot> slots_;
  int widenings_ = 0;
};

}  // namespace sw
