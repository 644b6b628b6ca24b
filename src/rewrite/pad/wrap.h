// Puts the nodes that pad before a model's own, and those that crop behind them. Inputs and outputs keep their names.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/facts.h"
#include "ops/builder.h"
#include "rewrite/pad/gear_table.h"

namespace sw {

/// A tensor of the model's interface, and the size that it gets on each axis that changes.
struct Resized {
  struct Axis {
    int index = 0;
    Expr size;
  };

  ValueId value;
  std::vector<Axis> axes;
  std::optional<Ints> only_shape;  ///< Of a padded input, if the model is built for one.
};

/// The sizes are over the symbols of `facts`, which has the inputs as they are given and the dtypes of the outputs.
/// Throws a JobError if the opset or a dtype does not allow it.
void wrap(Model& model, const Facts& facts, const GearTable& table, std::span<const Resized> inputs,
          std::span<const Resized> outputs, PadWith with);

}  // namespace sw
