// Where `specialize` gets its gears, and what it then says of them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analysis/analyses.h"
#include "options/tools.h"
#include "report/report.h"
#include "shapewright/rewrite.h"

namespace sw {

/// The gears that the options list, or those chosen for their histogram.
class WantedGears {
 public:
  WantedGears(const Problem& problem, const shapewright::SpecializeOptions& options, Analyses& analyses);

  const std::vector<NamedSizes>& sizes() const { return gears_; }
  /// Adds how they were chosen, and another tool's flags for them, to a report that has not failed.
  void add_to(Report& report) const;

 private:
  void choose(const shapewright::SpecializeOptions& options);
  std::string flags() const;

  const Problem& problem_;
  Analyses& analyses_;
  GearEmitter emit_;
  std::vector<NamedSizes> gears_;
  std::shared_ptr<const Section> choice_;
  std::vector<Finding> findings_;
};

}  // namespace sw
