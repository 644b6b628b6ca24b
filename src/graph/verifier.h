// Checks that a model means the same once it is written.
//
// In memory a use names its value by id. A file has only names, which a reader resolves from the innermost graph
// outwards. So a model can be right in memory and wrong on disk: with `outer = Identity(x)` bypassed, a loop body that
// has an input `x` of its own reads that in place of the outer one.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graph/model.h"

namespace sw {

struct Flaw {
  enum class Kind : uint8_t {
    Broken,  ///< A use that finds no definition, a later one or the wrong one. No reader lets this in.
    Clash,   ///< A name that runtimes want unique. A model as it was read may have these.
  };

  Kind kind = Kind::Broken;
  std::string text;  ///< Speaks of names only, so a flaw that survives a rewrite stays equal.

  auto operator<=>(const Flaw&) const = default;
};

/// The flaws of the main graph, of function bodies that a writer encodes, and of their subgraphs. Takes linear time.
std::vector<Flaw> structural_flaws(const Model& model);

}  // namespace sw
