// The valid sizes in as few statements as will do: a set for each symbol, ties, and the relations that remain.
#pragma once

#include <optional>
#include <vector>

#include "check/validity.h"

namespace sw {

struct SymbolAnswer {
  SizeSet values;
  bool is_exact = false;          ///< Each member is valid whatever valid values the other symbols take.
  std::vector<Conjunct> reasons;  ///< The fewest demands that narrow the allowed values to these.
  std::optional<Expr> tied_to;    ///< What it must equal, over older symbols.
};

struct ValidSizes {
  IdVector<SymbolId, SymbolAnswer> symbols;
  std::vector<Conjunct> relations;  ///< Ties included. None is seen to follow from the others.
};

ValidSizes solve(const Validity& validity);

/// The newest symbol of an equation and its value, if the equation gives it outright.
std::optional<std::pair<SymbolId, Expr>> as_tie(Cond condition);

/// The valid values closest to one that is not.
struct Neighbours {
  SymbolId symbol;
  std::optional<int64_t> below;
  std::optional<int64_t> above;
};

struct Repair {
  std::vector<Neighbours> neighbours;
  bool any_one_will_do = false;  ///< Otherwise each of those symbols must change.
  std::optional<Point> nearest;
};

/// Ways from a point that is not valid to one that is.
Repair repair(const Validity& validity, const Point& point);

}  // namespace sw
