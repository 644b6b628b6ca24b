#include "device/laid_out_graph.h"

#include "device/onnx/conversions.h"
#include "rewrite/loading/veils.h"

namespace sw {

Target choose_target(const shapewright::DeviceOptions& device) {
  Target target = load_target(device.target);
  if (!device.precision.empty()) target.choose_precision(device.precision);
  return target;
}

SharedLaidOutGraph lay_out(std::shared_ptr<const Analysis> analysis, const Target& target,
                           const shapewright::DeviceOptions& device, Purpose purpose) {
  auto laid_out = std::make_shared<LaidOutGraph>(std::move(analysis), target);
  const DeviceGraph& work = laid_out->work;
  const bool is_written = purpose == Purpose::OnnxModel;
  const HashSet<ValueId> watched = is_written ? watched_values(work.model(), work.facts()) : HashSet<ValueId>();
  const auto obstacle = [&](ValueId value, const Placement& placement) -> std::optional<std::string> {
    if (watched.contains(value)) return "a conversion would change what the runtime infers when it loads the model";
    return is_written ? onnx_obstacle(work, value, placement) : std::nullopt;
  };
  assign_layouts(work, device.io_layouts, obstacle, laid_out->assignment);
  return laid_out;
}

}  // namespace sw
