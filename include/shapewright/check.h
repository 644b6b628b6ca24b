// Which input sizes a model accepts, and why a tensor has its shape.
#pragma once

#include <string>
#include <string_view>

#include "shapewright/error.h"
#include "shapewright/model.h"
#include "shapewright/options.h"
#include "shapewright/report.h"

namespace shapewright {

struct CheckOptions {
  /// `trtexec` or `atc`: the report's text is then that tool's flags, for sizes that are valid.
  std::string emit;
};

/// The status is the verdict: Done if every allowed size is proved valid, Failed if one fails, and else Undecided.
Report check(const Model& model, const Options& options = {}, const CheckOptions& check_options = {});

struct Explanation {
  Report report;
  std::string dot;  ///< The nodes that made the tensor's sizes, for Graphviz.
};

Explanation explain(const Model& model, std::string_view tensor, const Options& options = {});

}  // namespace shapewright
