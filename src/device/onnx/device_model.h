// An ONNX model in which tensors travel in their device shapes, so that a runtime can confirm an assignment.
//
// Each conversion is a call of a local function. So is each operator on device tensors: it unpacks its inputs, runs
// the original operator, and packs its results. Weights are stored packed. Every tensor keeps its dtype.
#pragma once

#include "device/laid_out_graph.h"

namespace sw {

/// It must have been laid out for `Purpose::OnnxModel`.
Model device_model(const LaidOutGraph& laid_out);

}  // namespace sw
