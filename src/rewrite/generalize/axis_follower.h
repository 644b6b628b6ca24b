// Analyses a model that was exported at fixed sizes as if its frozen constants had been repaired, and
// follows each freed axis through it.
//
// An axis that was exported at size 1 leaves no evidence of what may be done along it. So the trace
// fails at a node that would combine or drop the elements of such an axis.
#pragma once

#include "analysis/inputs/premises.h"
#include "analysis/op_table.h"
#include "rewrite/generalize/freed_sizes.h"
#include "rewrite/generalize/trace.h"

namespace sw {

struct TraceSubject {
  const Model& model;
  const OpTable& table;
  const Premises& premises;
  const Picks& picks;
  ExportedSizes freed;
  ExportedSizes held;           ///< The symbols that stay at what they were.
  bool may_move_items = false;  ///< Whether a Reshape may stand for a Transpose: see `add_moves`.
};

AxisTrace trace_axes(const TraceSubject& subject, const Choices& choices);

}  // namespace sw
