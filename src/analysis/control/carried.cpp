#include "analysis/control/carried.h"

#include <algorithm>

#include "symbolic/nodes.h"

namespace sw {
namespace {

/// The bounds of a sequence's items are joined so often before they are dropped.
constexpr int kMaxJoins = 4;

/// `a` and `b`, if `e` is `min(a, b)`: a sum with a min of two added to it, or a max taken from it.
std::optional<std::pair<Expr, Expr>> as_minimum(Expr e) {
  for (const Term& term : terms_of(e)) {
    const Atom& atom = *term.atom;
    if (atom.kind != (term.coefficient > 0 ? AtomKind::Min : AtomKind::Max) || atom.operands.size() != 2) continue;
    const Expr rest = e - to_expr(term);
    return std::pair(rest + atom.operands[0] * term.coefficient, rest + atom.operands[1] * term.coefficient);
  }
  return std::nullopt;
}

}  // namespace

Carried::Carried(Context& cx, Tensor initial, SymbolId index) : cx_(cx), index_(index), pattern_(std::move(initial)) {
  pattern_.either = nullptr;
  if (pattern_.shape)
    for (int axis = 0; axis < pattern_.rank(); ++axis) add_slot(Role::Size, axis, pattern_.size(axis));
  for (size_t i = 0; i < pattern_.values.size(); ++i) add_slot(Role::Value, i, pattern_.values[i]);
  if (!pattern_.contents) return;

  const Contents summary = summarized(*pattern_.contents, cx.scope());
  add_slot(Role::Length, 0, summary.length);
  for (size_t axis = 0; summary.axes && axis < summary.axes->size(); ++axis)
    if (const std::optional<Expr> total = (*summary.axes)[axis].total) add_slot(Role::Total, axis, *total);
  pattern_.contents = std::make_shared<const Contents>(summary);
}

void Carried::add_slot(Role role, size_t position, Expr initial) {
  slots_.push_back({.role = role,
                    .position = position,
                    .initial = initial,
                    .follows_data = mentions_data(initial),
                    .closed = initial,
                    .bounds = cx_.bounds(initial)});
}

bool Carried::mentions_data(Expr e) const {
  return std::ranges::any_of(e.symbols(), [&](SymbolId id) { return cx_.scope().symbol(id).kind == SymbolKind::Data; });
}

void Carried::drop_slots(Role role) {
  std::erase_if(slots_, [&](const Slot& slot) { return slot.role == role; });
}

void Carried::give_up() {
  pattern_ = Tensor::unranked(pattern_.dtype);
  pattern_.from_data = true;
  slots_.clear();
}

bool Carried::is_solved() const {
  const bool has_shapes = pattern_.contents ? pattern_.contents->axes.has_value() : pattern_.ranked();
  return has_shapes && std::ranges::all_of(slots_, [&](const Slot& slot) {
           return slot.form == Form::Closed || (slot.role == Role::Value && pattern_.from_data);
         });
}

Tensor Carried::build(FunctionRef<Expr(Slot&)> value) {
  Tensor tensor = pattern_;
  std::optional<Contents> contents = pattern_.contents ? std::optional(*pattern_.contents) : std::nullopt;
  if (contents && contents->axes)
    for (ItemAxis& axis : *contents->axes) axis.total.reset();
  for (Slot& slot : slots_) {
    const Expr e = value(slot);
    switch (slot.role) {
      case Role::Size: (*tensor.shape)[slot.position] = e; break;
      case Role::Value: tensor.values[slot.position] = e; break;
      case Role::Length: contents->length = e; break;
      case Role::Total: (*contents->axes)[slot.position].total = e;
    }
  }
  if (contents) tensor.contents = std::make_shared<const Contents>(std::move(*contents));
  return tensor;
}

Expr Carried::open_symbol(const Slot& slot, Expr trips) {
  const bool is_value = slot.role == Role::Value;
  Bounds bounds = is_value ? Bounds() : Bounds::at_least(0);
  if (is_value && pattern_.dtype == DType::Bool) bounds = Bounds::between(0, 1);
  if (slot.form == Form::Bounded) bounds = meet(bounds, slot.bounds);
  const auto end = [&](std::optional<Expr> e) { return e ? std::optional(cx_.simplify(at(*e, trips))) : e; };
  const std::optional<Expr> low = end(slot.low);
  const std::optional<Expr> high = end(slot.high);
  if (low) bounds = meet(bounds, Bounds::at_least(cx_.bounds(*low).lower()));

  const bool on_data = slot.follows_data || mentions_data(trips) || (is_value && pattern_.from_data);
  const Expr symbol = cx_.declare({.name = "carried",
                                   .kind = on_data ? SymbolKind::Data : SymbolKind::Unknown,
                                   .declared = bounds,
                                   .at_most = high ? std::optional(cx_.scope().present(*high)) : high,
                                   .is_element = is_value && slot.form == Form::Bounded});
  if (low) cx_.scope().assume(ge(symbol, *low));
  return symbol;
}

Tensor Carried::enter() {
  return build([&](Slot& slot) {
    return slot.current = slot.form == Form::Closed ? slot.closed : open_symbol(slot, cx_.scope().expr(index_));
  });
}

Tensor Carried::after(Expr trips) {
  return build(
      [&](Slot& slot) { return slot.form == Form::Closed ? at(slot.closed, trips) : open_symbol(slot, trips); });
}

bool Carried::weaken_contents_to(const Contents& given) {
  const Contents next = summarized(given, cx_.scope());
  const Contents before = *pattern_.contents;
  Contents own = before;
  if (own.dtype == DType::Unknown) own.dtype = next.dtype;

  if (own.length == 0 && !own.axes && next.axes && widenings_ == 0) {
    // An empty sequence has items of any shape: take that of the first.
    own.axes = next.axes;
    for (size_t axis = 0; axis < own.axes->size(); ++axis) {
      ItemAxis& item = (*own.axes)[axis];
      item.chunk.reset();
      if (item.common && !is_outer(*item.common)) item.common.reset();
      add_slot(Role::Total, axis, 0);
    }
  } else if (own.axes && next.length != 0 && (!next.axes || next.axes->size() != own.axes->size())) {
    own.axes.reset();
    drop_slots(Role::Total);
  } else if (own.axes && next.length != 0) {
    for (size_t axis = 0; axis < own.axes->size(); ++axis) {
      ItemAxis& item = (*own.axes)[axis];
      const ItemAxis& theirs = (*next.axes)[axis];
      if (item.common && !(theirs.common && cx_.provably_equal(*item.common, *theirs.common))) item.common.reset();
      if (item.chunk != theirs.chunk) item.chunk.reset();
      if (const Bounds both = join(item.bounds, theirs.bounds); both != item.bounds)
        item.bounds = widenings_ < kMaxJoins ? both : Bounds::at_least(0);
    }
  }
  if (own.axes == before.axes && own.dtype == before.dtype) return false;
  ++widenings_;
  pattern_.contents = std::make_shared<const Contents>(std::move(own));
  return true;
}

/// Drops from the pattern what `next` lacks. Returns whether there was any.
bool Carried::weaken_to(const Tensor& next) {
  cx_.expect(pattern_.dtype == next.dtype || pattern_.dtype == DType::Unknown || next.dtype == DType::Unknown,
             "a carried value must keep its dtype, but goes from {} to {}", pattern_.dtype, next.dtype);
  bool changed = false;
  const auto drop = [&](bool lost, auto& part) {
    if (lost) part = {};
    changed = changed || lost;
    return lost;
  };
  if (drop(pattern_.shape && (!next.shape || next.rank() != pattern_.rank()), pattern_.shape)) {
    drop_slots(Role::Size);
    pattern_.cause = next.cause;
  }
  if (drop(!pattern_.values.empty() && (next.values.empty() || next.shape != pattern_.shape), pattern_.values))
    drop_slots(Role::Value);
  drop(!pattern_.reals.empty() && next.reals != pattern_.reals, pattern_.reals);
  drop(pattern_.range != ElementRange() && next.range != pattern_.range, pattern_.range);
  drop(pattern_.constant && next.constant != pattern_.constant, pattern_.constant);
  if (next.from_data && !pattern_.from_data) pattern_.from_data = changed = true;

  const Contents* held = pattern_.contents.get();
  if (drop(held && (!next.contents || next.contents->container != held->container), pattern_.contents)) {
    drop_slots(Role::Length);
    drop_slots(Role::Total);
  }
  return (pattern_.contents && weaken_contents_to(*next.contents)) || changed;
}

std::optional<Expr> Carried::read(const Tensor& tensor, const Slot& slot) const {
  switch (slot.role) {
    case Role::Size: return tensor.size(static_cast<int>(slot.position));
    case Role::Value: return tensor.values[slot.position];
    case Role::Length: return tensor.contents->length;
    case Role::Total: break;
  }
  const Contents summary = summarized(*tensor.contents, cx_.scope());
  if (summary.length == 0) return 0;
  const ItemAxis& axis = (*summary.axes)[slot.position];
  return axis.total || !axis.common ? axis.total : *axis.common * summary.length;
}

bool Carried::confirm(const Tensor& next, std::span<const Carried> all) {
  if (!next.reached) return true;
  bool stands = !weaken_to(next);
  for (size_t i = 0; i < slots_.size(); ++i) {
    if (const std::optional<Expr> value = read(next, slots_[i])) {
      Slot& slot = slots_[i];
      const Expr simplified = cx_.simplify(*value);
      // The symbol that stood for the slot in this round was then of the wrong kind.
      const bool turns_to_data = mentions_data(simplified) && !std::exchange(slot.follows_data, true);
      stands = confirm(slot, simplified, all) && stands && (!turns_to_data || slot.form == Form::Closed);
    } else {
      slots_.erase(slots_.begin() + static_cast<std::ptrdiff_t>(i--));
      stands = false;
    }
  }
  return stands;
}

bool Carried::confirm(Slot& slot, Expr next, std::span<const Carried> all) {
  const Expr following = cx_.scope().expr(index_) + 1;
  if (slot.form == Form::Closed) {
    if (cx_.provably_equal(next, at(slot.closed, following))) return true;
    slot.form = Form::Free;
    return false;
  }
  if (slot.form == Form::Bounded) {
    const Slot before = slot;
    if (slot.low && !cx_.provably(ge(next, at(*slot.low, following)))) slot.low.reset();
    if (slot.high && !cx_.provably(le(next, at(*slot.high, following)))) slot.high.reset();
    const bool is_within = join(slot.bounds, cx_.bounds(next)) == slot.bounds;
    if (!is_within) slot.bounds = std::exchange(slot.wider, Bounds());
    return slot.low == before.low && slot.high == before.high && is_within;
  }

  // Slots solved earlier in this round have closed forms to put in for their symbols.
  const Expr known = substitute(next, [&](SymbolId symbol) -> std::optional<Expr> {
    for (const Carried& other : all)
      for (const Slot& solved : other.slots_)
        if (solved.form == Form::Closed && solved.was_free && solved.current.symbol() == symbol) return solved.closed;
    return std::nullopt;
  });
  const std::optional<Expr> closed = guess_closed_form(slot, known);
  // A wrong guess is not made twice.
  if (closed && (!slot.was_free || (*closed != slot.closed && ++widenings_ < kMaxJoins))) {
    slot.form = Form::Closed;
    slot.closed = *closed;
  } else if (slot.was_free || closed || known.symbols().size() <= 1 || all.size() + slots_.size() == 2) {
    slot.form = Form::Bounded;
    guess_bounds(slot, next);
  }  // Otherwise it waits one round, for slots after it to be solved.
  slot.was_free = true;
  return false;
}

/// A guess is right at trip 0 by construction, and not by anything that this trial assumes. The next
/// round tests the rest.
std::optional<Expr> Carried::guess_closed_form(const Slot& slot, Expr next) const {
  const Expr i = cx_.scope().expr(index_);
  const Expr x = slot.current;
  const Expr x0 = slot.initial;
  const auto is_of_index = [&](Expr e) { return e.is_constant() || e.symbols().back() <= index_; };

  if (const Expr step = next - x; is_of_index(step)) {
    const Expr d = at(step, 0);
    if (const Expr e = at(step, 1) - d; step == d + e * i) return x0 + i * d + e * floor_div(i * i - i, 2);
    // Pieces of size `c` cut from `n` elements, the last one shorter.
    if (const auto piece = as_minimum(d); piece && piece->second.constant() > 0)
      return x0 + min(piece->second * i, max(piece->first, 0));
  }
  if (is_of_index(next)) return select(eq(i, 0), x0, at(next, i - 1));
  // The greatest of what the trips so far gave, if that rises.
  if (const Atom* atom = atom_of(next - next.offset()); atom && atom->kind == AtomKind::Max && x.symbol())
    if (const Expr grown = substitute(next, *x.symbol(), x0); is_of_index(grown) && grown.mentions(index_))
      return select(eq(i, 0), x0, at(grown, i - 1));
  if (const auto sliding = as_minimum(next)) {
    for (const auto& [grown, window] : {*sliding, std::pair(sliding->second, sliding->first)})
      if (const Expr d = grown - x; is_outer(d) && is_outer(window))
        return select(eq(i, 0), x0, min(x0 + i * d, window));
  }
  return std::nullopt;
}

void Carried::guess_bounds(Slot& slot, Expr next) const {
  const Expr i = cx_.scope().expr(index_);
  const Expr x = slot.current;
  // A state often never falls below where it may start, though one left free could.
  slot.wider = join(slot.bounds, cx_.bounds(next));
  slot.bounds = meet(slot.wider, Bounds::at_least(slot.bounds.lower()));
  const Bounds step = cx_.bounds(next - x);
  if (cx_.provably(ge(next, x))) slot.low = slot.initial + i * std::max<int64_t>(step.low().value_or(0), 0);
  if (cx_.provably(le(next, x)))
    slot.high = slot.initial;
  else if (step.high() && !slot.bounds.high())
    slot.high = slot.initial + i * *step.high();
}

}  // namespace sw
