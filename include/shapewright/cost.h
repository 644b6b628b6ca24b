// The arithmetic and the memory traffic of a run, as formulas of the input sizes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "shapewright/model.h"
#include "shapewright/options.h"
#include "shapewright/report.h"

namespace shapewright {

/// `Report::evaluate` gives the value of each at any sizes.
struct Totals {
  Integer macs;   ///< Multiply-accumulates.
  Integer other;  ///< All other arithmetic.
  Integer bytes_read;
  Integer bytes_written;
  Integer parameters;
};

struct Cost {
  Report report;  ///< Its JSON also has the counts by node, by operator and by module.
  /// Of the nodes that were counted. Absent if the model fails at every allowed size.
  std::optional<Totals> counted;
  std::vector<std::string> uncounted;  ///< The other nodes. If there is any, a run costs more than `counted`.
};

Cost cost(const Model& model, const Options& options = {});

}  // namespace shapewright
