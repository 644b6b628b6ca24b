// Where an axis that was exported at a fixed size can go when its tensor is reshaped.
//
// Elements keep their order, so a tensor is a row-major list of factors, and a Reshape only regroups
// them. A factor that varies must land whole in one axis. If it was exported at size 2 or more, at most
// one axis will do. At size 1 it takes up no room, and may join the axis on either side or one of size 1.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "rewrite/generalize/freed_sizes.h"

namespace sw {

/// The ways to regroup `from` into a shape that was `exported`, likeliest first. Those that leave a factor
/// an axis of its own exclude those that do not. `target` has what the model itself says of each axis:
/// an expression, which is binding if it varies, or -1.
std::vector<AxisFactors> placements(const FreedSizes& freed, const AxisFactors& from, const Shape& exported,
                                    const Exprs& target);

/// A simplifier turns a Transpose that moves only an axis of size 1 into a Reshape. So this adds the shapes that give a
/// batch of 1 any axis of size 1, or else the outermost place, whatever the order of the elements.
void add_moves(const FreedSizes& freed, std::vector<AxisFactors>& found);

/// For a Reshape that only exchanges some sizes, as the shift of relative positions does: `[n, 2*n]` to `[2*n, n]`.
std::optional<AxisFactors> exchanged(const FreedSizes& freed, const AxisFactors& from, const Shape& exported);

/// A factor that a Reshape spreads over several axes.
struct Cut {
  Expr factor;
  int64_t outer = 1;  ///< What it was on the first of them,
  int64_t inner = 1;  ///< and on all the others.
};

/// `from` with each such factor in the pieces that `divide` gives.
AxisFactors with_cuts(const FreedSizes& freed, const AxisFactors& from, const Shape& exported,
                      FunctionRef<Exprs(const Cut&)> divide);

}  // namespace sw
