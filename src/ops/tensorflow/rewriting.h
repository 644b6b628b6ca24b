// What rewrites need of TensorFlow's operators.
#pragma once

#include <memory>

#include "ops/builder.h"
#include "ops/matcher.h"

namespace sw {

std::unique_ptr<Matcher> make_tensorflow_matcher(const Model& model, const CurrentFacts& facts);
std::unique_ptr<Builder> make_tensorflow_builder(Rewriter& rewriter, CurrentFacts& facts);

}  // namespace sw
