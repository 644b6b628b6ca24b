// The meaning of each node of an ONNX model (`ops/meaning.h`).
#pragma once

#include "graph/model.h"
#include "ops/meaning.h"

namespace sw::onnx {

Meaning meaning_of(const Model& model, NodeId id);

}  // namespace sw::onnx
