// What `simplify`, `specialize` and `generalize` add to a report.
#pragma once

#include <memory>
#include <vector>

#include "report/report.h"
#include "rewrite/generalize/generalize.h"
#include "rewrite/specialize/cache/fixed_cache.h"

namespace sw {

/// The count of each operator, and the bytes of the constants, before and after.
std::shared_ptr<const Section> operator_counts(const Model& before, const Model& after);

struct ReportedGear {
  NamedSizes sizes;
  std::shared_ptr<const Analysis> analysis;  ///< Of its static model.
};

/// Each gear's outputs, and their hull.
std::shared_ptr<const Section> gear_outputs(std::vector<ReportedGear> gears);

std::shared_ptr<const Section> cache_section(CacheInterface interface);

std::shared_ptr<const Section> repair_list(std::vector<RepairedConstant> repairs);

}  // namespace sw
