// Analyses a graph whose branches and loops are made of Switch, Merge, Enter and Exit nodes.
//
// Each node is visited under the guard on which it is live, so what it requires is required only
// there. A loop is solved as a whole, and only then do the nodes behind its Exits get a turn: they
// never see the facts of a round that did not stand.
#pragma once

#include <span>

#include "analysis/sweep.h"

namespace sw {

/// `nodes` are sorted, and include all that they need. `visit` is called for the live ones that have
/// no part in control flow.
void run_dataflow(Sweep& sweep, std::span<const NodeId> nodes, FunctionRef<void(NodeId)> visit);

/// Marks a node's outputs as computed by no run.
void mark_dead(Sweep& sweep, NodeId node);

/// The conditions on which each of `count` branches is taken. The last takes every index out of range.
std::vector<Cond> index_choices(Expr index, int count);

}  // namespace sw
