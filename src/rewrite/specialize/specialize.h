// A static model for each gear, and perhaps one model that chooses among them.
#pragma once

#include <vector>

#include "rewrite/outcome.h"
#include "rewrite/simplify/simplify.h"
#include "shapewright/rewrite.h"

namespace sw {

struct Specialization {
  /// Of the joined model if one was asked for, and else of the original. If a gear fails, it is that gear's.
  Outcome whole;
  std::vector<Outcome> gears;  ///< In the order given. Empty if one fails.
};

Specialization specialize(Problem problem, const std::vector<NamedSizes>& gears, const SimplifySettings& settings,
                          const shapewright::SpecializeOptions& options, Analyses& analyses);

}  // namespace sw
