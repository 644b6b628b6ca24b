// The shapes that the values of a loop's body had on each trip, when the loop was followed trip by trip.
//
// A body that adds an axis on each trip has no one rank. Its values are then `[4] if i == 0 else [3, 4] …`, which is
// enough to bound their memory.
#pragma once

#include <utility>
#include <vector>

#include "analysis/facts.h"

namespace sw {

class TripShapes {
 public:
  TripShapes(const Model& model, NodeId loop);

  /// Notes the facts of the next trip.
  void record(const Facts& facts);
  /// Gives the recorded cases to each value whose rank is unknown. Symbols from `first_local` on are those of one trip.
  void restore(Facts& facts, Expr trip, SymbolId first_local) const;

 private:
  std::vector<std::pair<ValueId, Tensors>> shapes_;
};

}  // namespace sw
