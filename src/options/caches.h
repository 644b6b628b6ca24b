// Finds the caches of a model from its graph: inputs that come back as outputs, longer on one axis.
//
// With `past: [batch, 4, n, 8]`, the output `present = Concat(past, keys): [batch, 4, n + seq, 8]` is fed as `past` on
// the next run. On the first run there is nothing to feed, so `n` starts from 0.
#pragma once

#include <vector>

#include "analysis/analyses.h"

namespace sw {

struct Cache {
  ValueId input;
  ValueId output;
  int axis = 0;     ///< That grows.
  SymbolId length;  ///< The input's size on it.
};

/// In the order of the outputs.
std::vector<Cache> find_caches(const Analysis& analysis);

/// Fills in `Premises::cache_lengths`. That takes an analysis, unless the graph or the stated ranges make it needless.
void let_caches_be_empty(Problem& problem, Analyses& analyses);

}  // namespace sw
