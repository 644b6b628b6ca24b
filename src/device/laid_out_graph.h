// An analysis placed on a target, together with all that it refers to, so that report sections can share it.
#pragma once

#include <memory>
#include <utility>

#include "analysis/problem.h"
#include "device/layout/assignment.h"

namespace sw {

struct LaidOutGraph {
  /// Every tensor starts in its origin layout.
  LaidOutGraph(std::shared_ptr<const Analysis> analysed, Target chosen)
      : analysis(std::move(analysed)),
        target(std::move(chosen)),
        work(*analysis->model, *analysis->table, analysis->facts, target),
        assignment(work) {}
  LaidOutGraph(const LaidOutGraph&) = delete;
  LaidOutGraph& operator=(const LaidOutGraph&) = delete;

  std::shared_ptr<const Analysis> analysis;
  Target target;
  DeviceGraph work;
  Assignment assignment;
};

using SharedLaidOutGraph = std::shared_ptr<const LaidOutGraph>;

}  // namespace sw
