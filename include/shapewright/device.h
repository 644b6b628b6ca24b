// A model on an accelerator: device layouts, the static/dynamic split, and memory for a whole range of sizes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "shapewright/error.h"
#include "shapewright/model.h"
#include "shapewright/options.h"
#include "shapewright/report.h"

namespace shapewright {

/// Each text is spelt as on the command line.
struct DeviceOptions {
  std::string target = "cpu";           ///< A built-in target, or the path of a target file.
  std::string precision;                ///< `fp16`. If it is empty, every tensor keeps its dtype.
  std::vector<std::string> io_layouts;  ///< `image:NC1HWC0`
};

/// Gives each tensor of a finished report its device view, in listings, errors and JSON.
void add_device_views(Report& report, const DeviceOptions& device);

/// Device layouts, conversions, wasted padding, and the static and dynamic clusters.
Report layout(const Model& model, const Options& options, const DeviceOptions& device);

struct DeviceBuild {
  Report report;
  std::optional<Model> model;  ///< Absent if the report has failed.
};

/// The same, with an ONNX model in which tensors travel in their device shapes.
DeviceBuild layout_model(const Model& model, const Options& options, const DeviceOptions& device);

/// One build for all shapes. It fails unless every operator on the accelerator has a kernel for dynamic shapes.
DeviceBuild generalize_unknown_rank(const Model& model, const Options& options, const DeviceOptions& device);

struct PlanOptions {
  std::string budget;               ///< `2GiB`, for the arena, weights, variables and inputs together.
  std::string maximize;             ///< The symbol to make as large as the budget allows.
  std::vector<std::string> limits;  ///< `nonzero0=1000`, for sizes that only the data bounds.
};

/// An order and offsets that are valid at every allowed size. A size without a bound is a JobError.
Report plan(const Model& model, const Options& options, const DeviceOptions& device = {}, const PlanOptions& plan = {});

/// Writes a LiteRT model with an order and offsets for TensorFlow Lite Micro, if they beat that runtime's own planner,
/// and else without them. Sizes that the options leave open are the file's. If the report has failed, nothing is
/// written.
Report save_plan(const Model& model, const Options& options, const std::string& path);

}  // namespace shapewright
