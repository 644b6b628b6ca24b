// What a rewritten model remembers of its original, in its metadata: the assumptions that it was rewritten under,
// and the original's requirements. `bind_inputs` reads them back, so every analysis of the model sees them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/facts.h"
#include "analysis/premises.h"
#include "graph/model.h"

namespace sw {

struct StoredRequirement {
  std::string condition;
  std::string reason;  ///< With the original's node.
};

/// Expressions are over the symbols of `premises.shapes` and `premises.values`.
struct Promise {
  Premises premises;
  std::vector<StoredRequirement> requirements;
  std::vector<std::string> unchecked;
  std::vector<std::string> data_conditions;
  std::vector<std::string> assumptions;
};

/// Replaces any earlier promise in `rewritten`. The facts are the original's, from a `least_size` of 0.
/// The two models share their ids.
void store_promise(Model& rewritten, const Model& original, const Facts& facts);
void erase_promise(Model& model);
/// Throws an InputError if it is malformed, or of a newer format.
std::optional<Promise> read_promise(const Model& model);

}  // namespace sw
