// An analysis placed on a target, together with all that it refers to, so that report sections can share it.
#pragma once

#include <memory>
#include <utility>

#include "analysis/problem.h"
#include "device/layout/assignment.h"
#include "shapewright/device.h"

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

Target choose_target(const shapewright::DeviceOptions& device);

enum class Purpose : uint8_t {
  Report,
  OnnxModel,  ///< Only conversions that the model's opset can express.
};

SharedLaidOutGraph lay_out(std::shared_ptr<const Analysis> analysis, const Target& target,
                           const shapewright::DeviceOptions& device, Purpose purpose = Purpose::Report);

}  // namespace sw
