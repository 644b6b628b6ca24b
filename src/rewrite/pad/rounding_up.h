// The size at which a model runs for each size that it is given.
#pragma once

#include <map>

#include "analysis/inputs/stored_conditions.h"
#include "rewrite/pad/gear_table.h"
#include "support/function_ref.h"

namespace sw {

struct RoundedUp {
  /// Over the given sizes, and never less than the symbol's own. A size that no padding helps stays as it is.
  Expr padded;
  SizeSet reached;  ///< The valid sizes that `padded` can be.
};

struct Roundings {
  std::map<SymbolId, RoundedUp> symbols;
  Cond covered;     ///< For gears: that some gear has room for the given sizes.
  GearTable table;  ///< Empty unless the nodes are to look the gear up, and not to compute `padded`.

  /// The same at the padded sizes.
  template <class ExprOrCond>
  ExprOrCond operator()(ExprOrCond given) const {
    return substitute(given, [&](SymbolId symbol) {
      const auto found = symbols.find(symbol);
      return found == symbols.end() ? std::nullopt : std::optional(found->second.padded);
    });
  }
};

/// Whether a condition on the input symbols holds at some size that the padded model is meant for.
using Occurs = FunctionRef<bool(Cond)>;

/// To the plain multiple that the requirements ask for, even from a size that happens to be valid. Throws a JobError if
/// that would make a valid size fail.
Roundings round_to_valid_sizes(const Model& model, const Facts& facts, Occurs occurs);

/// To the smallest gear that has room. `facts` need only have the inputs.
Roundings round_to_gears(const Facts& facts, const StoredGears& gears);

}  // namespace sw
