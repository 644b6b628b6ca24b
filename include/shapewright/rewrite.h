// Rewrites that the facts prove safe. Each gives a report on the new model, which `save_annotated` writes.
//
// If the job cannot be done, the report has errors and the status Failed, and there is nothing to write.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "shapewright/infer.h"

namespace shapewright {

struct SimplifyOptions {
  std::vector<std::string> skip;  ///< Names of passes to leave out.
  /// The bytes of the largest constant that folding may add. If absent, 1 MiB, and 5% and 32 KiB of the model in all.
  std::optional<int64_t> fold_limit;
  /// The ONNX opset to raise the model to first. A node whose results that would change is a JobError.
  std::optional<int64_t> opset;
};

/// The same model without the work that the facts make needless.
Report simplify(const Model& model, const Options& options = {}, const SimplifyOptions& simplify = {});

struct SpecializeOptions {
  std::vector<std::string> gears;  ///< `batch=1,seq=128`. None, if ATC's flags give the gears.
  bool single_file = false;
  SimplifyOptions simplify;
  unsigned jobs = 0;  ///< Gears to work on at once; 0 is one for each core.
  /// Told how many gears are done, at the start and after each. Any thread may call it, one at a time. It must not
  /// throw.
  std::function<void(size_t done, size_t total)> progress;
  /// Each cache output keeps its last positions only, so that it has the shape of the input that it feeds.
  bool fixed_cache = false;
  bool drop_unused_inputs = false;  ///< Each gear takes only the inputs that it reads.
  /// In place of `gears`: a CSV file of requests, for which at most `buckets` gears are chosen.
  std::string histogram;
  std::optional<int64_t> buckets;
  std::string emit;  ///< `trtexec` or `atc`: the report's text is then that tool's flags for the gears.
};

struct Specialized {
  /// Lists the gears. With `single_file`, its model is the one that holds them all.
  Report report;
  /// One on each gear's static model, in the order given.
  std::vector<Report> gears;
};

Specialized specialize(const Model& model, const Options& options, const SpecializeOptions& specialize);
/// Writes `gear-0.onnx`, `gear-1.onnx` and so on into a folder, which is made if need be. Returns their paths.
/// The higher-numbered gears of an earlier run are removed. Several gears share their weights in a data file.
std::vector<std::string> save_gears(const Specialized& specialized, const std::string& folder);

struct GeneralizeOptions {
  /// What was meant where the report gives several readings: `NODE=2`, or `2` for every node that is not named.
  std::vector<std::string> readings;
  std::optional<int64_t> opset;  ///< The version to raise the default domain to first.
};

/// A model that was exported at fixed sizes, repaired to take the shapes in `options.inputs`.
Report generalize(const Model& model, const Options& options, const GeneralizeOptions& generalize = {});

}  // namespace shapewright
