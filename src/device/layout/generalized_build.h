// GraphEngine's generalized build: one build for all shapes, in which only weights and variables keep theirs.
#pragma once

#include <vector>

#include "device/device_graph.h"

namespace sw {

struct KernelSurvey {
  int64_t accelerated = 0;       ///< Nodes that run on the accelerator, subgraphs and function bodies included.
  std::vector<NodeId> blocking;  ///< Those of them that have no kernel for dynamic shapes.
};

KernelSurvey survey_kernels(const DeviceGraph& work);

/// The model without inner shapes, and with a fresh symbol for each size of its inputs and outputs.
Model without_shapes(const DeviceGraph& work);

}  // namespace sw
