// Applies a rewritten model's stored conditions to a new analysis of it.
//
// Where the user is silent, the stored premises stand in. Where the user speaks, they become requirements, since the
// model is only known to match its original within them. The original's requirements always apply.
#pragma once

#include <optional>
#include <string>

#include "analysis/inputs/input_symbols.h"
#include "analysis/inputs/stored_conditions.h"

namespace sw {

/// Whether the model has stored conditions, and another tool has changed its graph or its inputs since. Where they
/// came without a fingerprint only the inputs can be compared.
bool has_stale_conditions(const Model& model);

class StoredPremises {
 public:
  /// Ignores conditions that do not fit the model's inputs.
  StoredPremises(const Model& model, const Premises& premises, Facts& facts);

  Premises with_defaults() const;
  /// Call it once the inputs are bound.
  void impose(InputSymbols& symbols) const;

 private:
  const Model& model_;
  const Premises& premises_;
  Facts& facts_;
  std::optional<StoredConditions> stored_;
};

}  // namespace sw
