#include "analysis/control/while_loops.h"

#include "analysis/control/loops.h"
#include "analysis/records.h"

namespace sw {

WhileResult solve_while(Context& cx, const WhileLoop& loop) {
  const Tensors& pattern = loop.carried;
  Expr index;
  const auto body = [&](Expr trip, Tensors carried) {
    index = trip;
    const Tensors next = loop.trip(rebuild_records(std::move(carried), pattern));
    cx.expect(next.size() == pattern.size(), "the body must return each carried value");
    return Trip{.again = loop.test(next), .carried = flatten_records(next, pattern)};
  };
  LoopResult result =
      solve_loop(cx, {.enter = loop.test(pattern), .carried = flatten_records(pattern, pattern), .body = body});
  // The facts inside the loop mention the number of the trip, which the count now bounds.
  if (result.emitted) cx.scope().assume(le(index, max(result.trips - 1, 0)));
  return {rebuild_records(std::move(result.carried), pattern), result.emitted.has_value()};
}

void assume_ended(Context& cx, Cond test, SymbolId first_local) {
  const Cond ended = cx.scope().simplify(!test);
  if (!ended.symbols().empty() && ended.symbols().back() >= first_local && cx.possibly(ended)) cx.scope().assume(ended);
}

}  // namespace sw
