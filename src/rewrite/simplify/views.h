// Rewrites of nodes that only change the shape of a tensor.
#pragma once

#include "rewrite/simplify/passes.h"

namespace sw {

/// For a view of a view: the same result from the first one's input, if one node or none gives it.
ValueId merge_views(Workspace& w, NodeId node);

}  // namespace sw
