// Makes a repaired model fail at the sizes that its repairs are not good for, and not give other results there.
//
// Each limit becomes a Gather from a table of one zero, at an index that is 0 only where the limit holds. The node is
// named after the limit, so the runtime's error states it. The zero is added to the shape of each input that the limit
// speaks of, so the check comes before any other work, and no optimizer drops it.
#pragma once

#include <span>

#include "analysis/inputs/premises.h"
#include "analysis/op_table.h"
#include "rewrite/generalize/trace.h"

namespace sw {

/// A limit as it outlives its trace.
struct StatedLimit : Hindrance {
  Formula condition;
};

/// Also stores the limits with the model. Gives one that the model's opset cannot check, or null.
const StatedLimit* add_guards(Model& model, const OpTable& table, const Premises& premises,
                              std::span<const StatedLimit> limits);

}  // namespace sw
