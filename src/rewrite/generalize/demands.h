// Where a varying axis meets one that is still a number, asks that one to vary too.
//
// In `Add(x[seq, 768], Gather(table, [0, 1, …, 19]))` the sum pairs `seq` with 20. The demand goes back through each
// node that keeps that axis, to whatever decides its size: here the indices, elsewhere the sizes of a Resize or the
// end of a Slice. The nodes in between are then visited again, so they are checked as any other node is.
#pragma once

#include "rewrite/generalize/tracing.h"

namespace sw {

/// Whether a node's operands already agree on their freed axes. If not, it is to be visited again.
bool reconcile_operands(Tracing& t, NodeId node);

/// Asks one input of a node for these axes. False if nothing behind it could give them.
bool demand(Tracing& t, NodeId node, size_t input, const WantedAxes& axes);

}  // namespace sw
