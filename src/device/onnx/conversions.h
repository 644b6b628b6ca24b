// Conversions as local functions of standard operators.
//
// A function is written for numbers where the origin shape has them, and reads its other sizes at run time. Padding
// hides the size of a cut axis, so a tensor with such a size travels together with its origin shape.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "device/device_graph.h"
#include "ops/onnx/function_body.h"

namespace sw {

/// Why the model's opset cannot convert the tensor to and from this placement, if it cannot.
std::optional<std::string> onnx_obstacle(const DeviceGraph& work, ValueId value, const Placement& placement);

/// `pack(origin) -> device[, sizes]` and `unpack(device[, sizes]) -> origin`.
struct Converter {
  std::string_view pack;
  std::string_view unpack;
};

bool travels_with_sizes(const DeviceView& view);

class Converters {
 public:
  explicit Converters(Model& model) : model_(model) {}

  /// The names of the functions, which are added to the model on first use.
  std::string_view packer(const DeviceView& view, const Placement& placement);
  std::string_view unpacker(const DeviceView& view, const Placement& placement);

 private:
  Converter& entry(const DeviceView& view, const Placement& placement);

  Model& model_;
  std::map<std::string, Converter> known_;
};

}  // namespace sw
