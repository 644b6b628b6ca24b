// The one analysis: type, shape, bounds and values of every tensor, in one sweep.
#pragma once

#include "analysis/facts.h"
#include "analysis/inputs/premises.h"
#include "analysis/op_table.h"
#include "graph/model.h"

namespace sw {

/// Throws an InputError for premises that do not fit the model, or a model beyond a stated limit. A
/// model that cannot run is no exception: its facts hold errors.
Facts analyse(const Model& model, const OpTable& table, const Premises& premises);

}  // namespace sw
