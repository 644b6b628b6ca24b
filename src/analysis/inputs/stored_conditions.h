// What a rewritten model remembers of its original, in its metadata: the assumptions that it was rewritten under,
// and the original's requirements. `bind_inputs` reads them back, so every analysis of the model sees them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "analysis/facts.h"
#include "analysis/inputs/premises.h"
#include "graph/model.h"

namespace sw {

struct StoredRequirement {
  Formula condition;
  std::string reason;  ///< With the original's node.
};

/// What `pad` must know of a model of static gears, whose graph no longer tells it.
struct StoredGears {
  std::vector<std::string> symbols;
  std::vector<Ints> sizes;            ///< Of those symbols, in each gear.
  std::vector<InputEntries> outputs;  ///< The original's shapes. A size that the inputs do not settle is open.
};

/// Expressions are over the symbols of `premises.shapes` and `premises.values`.
struct StoredConditions {
  Premises premises;
  std::vector<StoredRequirement> requirements;
  std::vector<std::string> unchecked;
  std::vector<std::string> data_conditions;
  std::vector<std::string> assumptions;
  std::optional<StoredGears> gears;
  std::optional<std::string> graph;  ///< The `fingerprint_text` of the model as it was written. Older files have none.
};

using GivenInputs = std::span<const std::pair<ValueId, Tensor>>;

std::string fingerprint_text(const Model& model);

/// Replaces any earlier conditions in `rewritten`, whose graph must not change afterwards. The facts are the
/// original's, for a rewrite. The two models share their ids.
void store_conditions(Model& rewritten, const Model& original, const Facts& facts);
/// The same for a model whose inputs are not `facts.given`, but these rearrangements of them.
void store_conditions(Model& rewritten, const Model& original, const Facts& facts, GivenInputs inputs);
/// The same for a part of the original, whose inputs may be inner tensors. It keeps the premises and the sizes' ranges,
/// and says nothing of the nodes in other parts.
void store_conditions_of_part(Model& part, const Model& original, const Facts& facts, GivenInputs inputs);
/// Adds to the conditions that a model has.
void store_gears(Model& model, const StoredGears& gears);
/// For an edit of our own that changes no result: the conditions, if there are any, now speak of the edited graph.
void renew_fingerprint(Model& model);
void erase_stored_conditions(Model& model);
/// Throws an InputError if it is malformed, or of a newer format.
std::optional<StoredConditions> read_stored_conditions(const Model& model);

}  // namespace sw
