// What something costs over all the runs of the branch or loop that it lies in.
#pragma once

#include <optional>

#include "analysis/facts.h"
#include "support/hash_map.h"

namespace sw {

class Repetition {
 public:
  /// `times` is 0 or 1 for a branch. `owner` is a loop if the facts have its trips.
  Repetition(const Facts& facts, NodeId owner, Expr times);

  /// The sum of `each` over the runs. It mentions no symbol that belongs to one trip.
  Expr total(Expr each);

 private:
  bool varies(std::span<const SymbolId> symbols) const;
  std::optional<Expr> scaled_sum(Expr each) const;
  Expr named_sum(Expr each);

  const Facts& facts_;
  NodeId owner_;
  Expr times_;
  SymbolId trip_;  ///< The number of the trip. It and all younger symbols belong to the body.
  HashMap<Expr, Expr> sums_;
};

}  // namespace sw
