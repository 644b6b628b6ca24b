// An ONNX model in which tensors travel in their device shapes, so that a runtime can confirm an assignment.
//
// Each conversion is a call of a local function. So is each operator on device tensors: it unpacks its inputs, runs
// the original operator, and packs its results. Weights are stored packed. Every tensor keeps its dtype.
#pragma once

#include "device/layout/assignment.h"
#include "formats/file_format.h"

namespace sw {

/// The assignment must respect `onnx_obstacle`, and `origin_types` annotates the workload's model.
Model device_model(const DeviceGraph& work, const Assignment& assignment, Annotations origin_types);

}  // namespace sw
