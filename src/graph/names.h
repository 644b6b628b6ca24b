// Names for what a rewrite adds or moves.
#pragma once

#include <cstdint>
#include <string_view>

#include "graph/model.h"
#include "support/hash_map.h"

namespace sw {

class NameSupply {
 public:
  explicit NameSupply(Model& model) : model_(model) {}

  /// `hint`, or `hint_1` and so on: a name that no node or value of the model has.
  std::string_view unique(std::string_view hint);

 private:
  Model& model_;
  HashMap<std::string_view, uint32_t> last_suffix_;  ///< Of every name in use. Filled on the first call.
};

/// Renames each value whose name is taken in its own graph or one around it, and each node whose name
/// is taken in its own. The main graph's inputs and outputs keep theirs.
void rename_clashes(Model& model, NameSupply& names);

}  // namespace sw
