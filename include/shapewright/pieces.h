// Rewrites that bring a model to a runtime which wants certain sizes, or static ones. Both take ONNX models.
//
// If the job cannot be done, they throw a JobError, or the report has errors and the status Failed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "shapewright/infer.h"

namespace shapewright {

struct PadOptions {
  std::string mode = "zeros";    ///< Or `edge`, or `reflect`.
  std::optional<int64_t> opset;  ///< The ONNX opset to raise the model to first. Padding needs 11.
};

/// A model that takes every size: it pads its inputs at their ends, to a valid size or to the next of its gears, and
/// crops its outputs. `save_annotated` writes it.
Report pad(const Model& model, const Options& options = {}, const PadOptions& pad = {});

struct SplitOptions {
  std::vector<std::string> at;   ///< Tensors to cut at. With none, it cuts where sizes that depend on data are made.
  std::optional<int64_t> opset;  ///< The ONNX opset to raise the model to first.
};

struct Pieces {
  Report report;               ///< On the whole model. It lists what each piece takes and gives.
  std::vector<Report> pieces;  ///< One on each piece, in the order that they run. They pass tensors by name.
};

Pieces split(const Model& model, const Options& options = {}, const SplitOptions& split = {});
/// Writes `piece-0.onnx`, `piece-1.onnx` and so on into a folder, which is made if need be. Returns their paths.
/// The higher-numbered pieces of an earlier run are removed.
std::vector<std::string> save_pieces(const Pieces& pieces, const std::string& folder);

}  // namespace shapewright
