// Joins the static models of several gears into one, which picks a gear by the sizes of its inputs.
//
// The gears are the leaves of a tree of branches, each of which holds one size against a threshold, and share their
// weights. The last branch before a gear checks all its sizes, so no condition speaks of more than two gears. Sizes
// that are no gear's make the model fail there, at a node whose name starts with `no_gear_has_these_sizes`.
#pragma once

#include <memory>
#include <span>

#include "analysis/problem.h"

namespace sw {

struct Gear {
  std::shared_ptr<const Model> model;
  const Facts* facts = nullptr;
};

/// `facts` are those of `original`, from which each gear was rewritten.
std::shared_ptr<Model> join_gears(const Model& original, const Facts& facts, std::span<const Gear> gears);

/// Stores in a joined model what `pad` needs: the gears' sizes, and how the original's outputs follow from them.
void record_gears(Model& joined, const Analysis& original, std::span<const Gear> gears);

}  // namespace sw
