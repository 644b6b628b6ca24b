// A static model for each gear, and perhaps one model that chooses among them.
#pragma once

#include <optional>
#include <vector>

#include "rewrite/outcome.h"
#include "rewrite/simplify/simplify.h"
#include "rewrite/specialize/cache/fixed_cache.h"
#include "shapewright/rewrite.h"

namespace sw {

struct Specialization {
  /// Of the joined model if one was asked for, and else of the original. If a gear fails, it is that gear's.
  Outcome whole;
  std::vector<Outcome> gears;           ///< In the order given. Empty if one fails.
  std::optional<CacheInterface> cache;  ///< If it was fixed.
};

Specialization specialize(Problem problem, const std::vector<NamedSizes>& gears, const SimplifySettings& settings,
                          const shapewright::SpecializeOptions& options, Analyses& analyses);

}  // namespace sw
