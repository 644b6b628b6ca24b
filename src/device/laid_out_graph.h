// An analysis placed on a target, together with all that it refers to, so that report sections can share it.
#pragma once

#include <memory>
#include <utility>

#include "analysis/problem.h"
#include "device/layout/assignment.h"

namespace sw {

struct Deployment {
  /// Every tensor starts in its origin layout.
  Deployment(std::shared_ptr<const Analysis> analysed, Target chosen)
      : analysis(std::move(analysed)),
        target(std::move(chosen)),
        work(*analysis->model, *analysis->table, analysis->facts, target),
        assignment(work) {}
  Deployment(const Deployment&) = delete;
  Deployment& operator=(const Deployment&) = delete;

  std::shared_ptr<const Analysis> analysis;
  Target target;
  Workload work;
  Assignment assignment;
};

using SharedDeployment = std::shared_ptr<const Deployment>;

}  // namespace sw
