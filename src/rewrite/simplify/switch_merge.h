// The rewrites that only a dataflow graph needs.
#pragma once

#include "rewrite/simplify/passes.h"

namespace sw {

/// Removes what no run computes or nothing wanted needs, whole loops included, and makes an Identity
/// of each Switch or Merge that is left with one way through. The facts stay true of what remains.
/// Unless `outputs_are_named`, dead sinks go and sinks without outputs stay.
bool prune_dataflow(Model& model, const Facts& facts, bool outputs_are_named);

/// Bypasses two views that undo each other although control edges or a Switch lead to them.
bool remove_gated_view_pair(Workspace& w, PassState& state, NodeId node);

}  // namespace sw
