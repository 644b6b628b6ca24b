// What the commands that take a target share.
#pragma once

#include <string>

#include "cli/command.h"
#include "shapewright/device.h"

namespace sw::cli {

class DeviceFlags {
 public:
  void declare(Flags& flags) {
    flags.add({.names = "--target",
               .placeholder = "NAME",
               .help = "cpu, onnxruntime, ascend, nhwc, nchw8c, or a target's JSON file",
               .file = FileUse::Read},
              given_.target);
    flags.add({"--precision", "NAME", "The device's dtypes: fp16, bf16, int32, or one of the target's own"},
              given_.precision);
    flags.add({"--io-layout", "NAME:LAYOUT", "Fix the layout of an input or output"}, given_.io_layouts);
  }

  bool is_given() const { return !given_.target.empty() || !given_.precision.empty() || !given_.io_layouts.empty(); }

  shapewright::DeviceOptions options() const {
    shapewright::DeviceOptions device = given_;
    if (device.target.empty()) device.target = shapewright::DeviceOptions().target;
    return device;
  }

 private:
  shapewright::DeviceOptions given_{.target = ""};
};

/// Writes the model, if there is one and a path for it.
inline shapewright::Report save_build(const shapewright::DeviceBuild& build, const std::string& path) {
  if (build.model && !path.empty()) build.model->save(path);
  return build.report;
}

}  // namespace sw::cli
