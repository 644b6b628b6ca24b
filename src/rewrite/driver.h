// Runs passes over a model until none of them finds anything to do.
#pragma once

#include <span>

#include "rewrite/simplify/passes.h"

namespace sw {

using NodePass = bool (*)(Workspace&, PassState&, NodeId);

/// Offers each node, those of subgraphs included, to the passes in turn until one changes it. After
/// that it visits only the nodes that were added, or whose inputs or readers changed. Dead nodes go at once.
bool run_passes(Workspace& w, std::span<const NodePass> passes, PassState state);

/// The nodes that no pass may rewrite: the pinned ones, those that compute the conditions of Asserts, and those that
/// a runtime's optimizer looks for.
HashSet<NodeId> guarded_nodes(const Workspace& w);

}  // namespace sw
