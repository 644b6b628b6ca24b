// Joins the static models of several gears into one, which picks a gear by the sizes of its inputs.
//
// The gears are the leaves of a balanced tree of branches, and share their weights. Sizes that are no
// gear's make the model fail at a node named `no_gear_has_these_sizes`.
#pragma once

#include <memory>
#include <span>

#include "analysis/facts.h"

namespace sw {

struct Gear {
  std::shared_ptr<const Model> model;
  const Facts* facts = nullptr;
};

/// `facts` are those of `original`, from which each gear was rewritten.
std::shared_ptr<Model> join_gears(const Model& original, const Facts& facts, std::span<const Gear> gears);

}  // namespace sw
