// Keeps from a runtime's load-time inference what would make it refuse a written model, or change its results.
//
// Fixed sizes, folded constants and annotations all let inference see more than it saw in the original. A *veil* is a
// node that passes a tensor on unchanged and tells inference nothing of it. Most models need none, and a model that
// has the veils it needs gets no more.
#pragma once

#include <optional>

#include "analysis/annotate.h"
#include "analysis/op_table.h"
#include "support/hash_map.h"

namespace sw {

/// The model with a veil between each input that the premises narrow and the nodes that `pinned_by_inference` names.
/// It has the input's declared type, which must still be the original's. Absent if none is needed.
std::optional<Model> veil_narrowed_inputs(const Model& model, const Facts& facts);

/// The model with a veil on each of `misleading_operands`. Absent if none is needed.
std::optional<Model> veil_misleading_operands(const Model& model, const OpTable& table, const Facts& facts);

/// The model with a shield on each target that the runtime's optimizer would spoil. Absent if none is needed.
std::optional<Model> shield_targets(const Model& model, const Facts& facts, const Model& original);

/// The values of which inference must learn just what it does now: a conversion to or from one would change that.
HashSet<ValueId> watched_values(const Model& model, const Facts& facts);

/// What `annotate` gives, but for the outputs of veils and the pinned values.
Annotations annotate_unveiled(const Model& model, const Facts& facts, OutputNames names = OutputNames::Keep);

}  // namespace sw
