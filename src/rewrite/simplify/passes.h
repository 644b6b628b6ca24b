// The passes of `simplify`. Each looks at one node, in focus, and says whether it changed anything.
//
// A pass only reads facts, and keeps the meaning of every value that it leaves. Each change removes
// work, or moves a node closer to the inputs, so that repeating them comes to an end.
#pragma once

#include "rewrite/fold_budget.h"
#include "rewrite/workspace.h"

namespace sw {

/// What passes share while they work on one model.
struct PassState {
  FoldBudget& budget;
  /// Whether to make operators that the reference only expands again, into slower nodes than they replace.
  bool takes_expanded = false;
  HashMap<size_t, NodeId> first_with_hash;
};

/// Replaces a branching node by the branch that it always takes.
bool inline_branch(Workspace& w, PassState& state, NodeId node);
/// Replaces sequences of known length by their items.
bool inline_sequence(Workspace& w, PassState& state, NodeId node);
/// Replaces each output whose elements the facts know, such as the static part of a shape.
bool fold_known_values(Workspace& w, PassState& state, NodeId node);
/// Runs a node on constant inputs.
bool fold_constants(Workspace& w, PassState& state, NodeId node);
/// Bypasses a node that gives one of its inputs unchanged.
bool remove_no_op(Workspace& w, PassState& state, NodeId node);
/// Bypasses two views that undo each other although control edges or a Switch lead to them.
bool remove_gated_view_pair(Workspace& w, PassState& state, NodeId node);
/// Makes one node of two that reshape, transpose, cast, slice, pad, repeat or join in turn.
bool merge_chain(Workspace& w, PassState& state, NodeId node);
/// Gives a Reshape a constant target, with 0 and -1 for the sizes that vary.
bool make_target_constant(Workspace& w, PassState& state, NodeId node);
/// Moves a scale, a bias or padding into a convolution or a matrix product.
bool fuse(Workspace& w, PassState& state, NodeId node);
/// These three make one standard operator of the arithmetic that spells it out.
bool fuse_activation(Workspace& w, PassState& state, NodeId node);
bool fuse_normalization(Workspace& w, PassState& state, NodeId node);
bool fuse_rotation(Workspace& w, PassState& state, NodeId node);
/// Makes a DepthToSpace, a SpaceToDepth or a Gather of a Transpose between two views.
bool fuse_shuffle(Workspace& w, PassState& state, NodeId node);
/// Omits the inputs that are all zeros where that is their default, as a recurrent layer's first state is.
bool drop_zero_states(Workspace& w, PassState& state, NodeId node);
/// Replaces a node by an earlier one that computes the same.
bool merge_duplicate(Workspace& w, PassState& state, NodeId node);

// These work on the whole model.

/// Replaces each call of one of the model's functions by its body, and drops the functions that are left unused.
bool inline_calls(Workspace& w);
/// Makes each constant an initializer of the main graph, and equal ones the same, if the dialect has initializers.
bool share_constants(Workspace& w);
/// Computes each size that is still needed once, from its expression, if that takes fewer nodes. The graphs must be
/// sorted.
bool rebuild_sizes(Workspace& w);

/// Whether output 0 has the elements of input 0 in the same order.
bool is_view(const Workspace& w, NodeId node);
/// The number that every element of a value is, whatever its shape.
std::optional<double> fill_of(const Workspace& w, ValueId value);

}  // namespace sw
