// Facts as the plain types that a file can declare. Sizes that are not numbers become their expressions.
#pragma once

#include "analysis/facts.h"
#include "formats/file_format.h"
#include "graph/model.h"

namespace sw {

enum class OutputNames : uint8_t { Keep, Replace };

/// Whether a graph lies in a branch whose condition only a later requirement decided, or in a loop that one left
/// without a trip. Facts about code that no run takes may contradict those around it, so they are not written.
bool has_vacuous_facts(const Model& model, const Facts& facts, GraphId graph);

/// The type of each value that the facts say something about. They must not be facts for a
/// report. `names` is about those that the file gave to the sizes of the main graph's outputs.
Annotations annotate(const Model& model, const Facts& facts, OutputNames names = OutputNames::Keep);

}  // namespace sw
