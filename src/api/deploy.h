// The step that every device command starts with: an analysis and the user's options to an assignment of layouts.
#pragma once

#include <memory>

#include "device/laid_out_graph.h"
#include "report/report.h"
#include "shapewright/device.h"

namespace sw {

Target choose_target(const shapewright::DeviceOptions& device);

enum class Purpose : uint8_t {
  Report,
  OnnxModel,  ///< Only conversions that the model's opset can express.
};

SharedLaidOutGraph deploy(std::shared_ptr<const Analysis> analysis, const Target& target,
                          const shapewright::DeviceOptions& device, Purpose purpose = Purpose::Report);

/// What `plan` finds for the default target, with no options of its own.
Report plan_memory(Problem problem);

}  // namespace sw
