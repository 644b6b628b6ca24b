#include "api/deploy.h"

#include "device/onnx/conversions.h"
#include "rewrite/loading/veils.h"

namespace sw {

Target choose_target(const shapewright::DeviceOptions& device) {
  Target target = load_target(device.target);
  if (!device.precision.empty()) target.choose_precision(device.precision);
  return target;
}

SharedLaidOutGraph deploy(std::shared_ptr<const Analysis> analysis, const Target& target,
                          const shapewright::DeviceOptions& device, Purpose purpose) {
  auto deployment = std::make_shared<LaidOutGraph>(std::move(analysis), target);
  const DeviceGraph& work = deployment->work;
  const bool is_written = purpose == Purpose::OnnxModel;
  const HashSet<ValueId> watched = is_written ? watched_values(work.model(), work.facts()) : HashSet<ValueId>();
  const auto obstacle = [&](ValueId value, const Placement& placement) -> std::optional<std::string> {
    if (watched.contains(value)) return "a conversion would change what the runtime infers when it loads the model";
    return is_written ? onnx_obstacle(work, value, placement) : std::nullopt;
  };
  assign_layouts(work, device.io_layouts, obstacle, deployment->assignment);
  return deployment;
}

}  // namespace sw
