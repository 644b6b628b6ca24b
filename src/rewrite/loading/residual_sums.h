// Keeps annotations from setting off a fusion that makes a model slower.
//
// ONNX Runtime joins a sum and the layer normalization after it once both operands are declared with the same sizes,
// and the joint CPU kernel takes several times as long as the two. Where the runtime could not see that the sizes
// agree, it still must not: one operand's `seq` is then written `(seq)`, which is as true, but another name.
#pragma once

#include "analysis/facts.h"
#include "formats/file_format.h"

namespace sw {

void keep_summands_apart(const Model& model, const Facts& facts, Annotations& annotations);

}  // namespace sw
