// Which term of a count dominates, and from which size another does.
#pragma once

#include <optional>
#include <vector>

#include "device/cost/sizes_at.h"

namespace sw {

/// The terms that grow fastest with one symbol exceed all the others from `size` on, while other symbols stay put.
struct Takeover {
  SymbolId symbol;
  Expr terms;
  int64_t size = 0;
};

struct Growth {
  std::optional<Expr> largest_term;  ///< At the sizes given. Absent if there is only one.
  std::vector<Takeover> takeovers;   ///< Of terms that do not dominate at the least sizes already.
};

Growth growth_of(Expr count, const Facts& facts, const Point& sizes);

}  // namespace sw
