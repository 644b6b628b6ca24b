// Recognises the nodes of ONNX's default domain, in each of their versions.
#pragma once

#include "ops/matcher.h"

namespace sw {

std::unique_ptr<Matcher> make_onnx_matcher(const Model& model, const CurrentFacts& facts);

}  // namespace sw
