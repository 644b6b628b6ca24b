// What rewrites need of TensorFlow's operators.
#pragma once

#include <memory>

#include "ops/builder.h"
#include "ops/matcher.h"

namespace sw {

std::unique_ptr<Matcher> make_tensorflow_matcher(const Model& model, const CurrentFacts& facts);
std::unique_ptr<Builder> make_tensorflow_builder(Rewriter& rewriter, CurrentFacts& facts);
/// Removes what no run computes or nothing wanted needs, whole loops included, and makes an Identity of each Switch or
/// Merge that is left with one way through. Unless `outputs_are_named`, dead sinks go and sinks without outputs stay.
bool prune_tensorflow_graph(Model& model, const Facts& facts, bool outputs_are_named);

}  // namespace sw
