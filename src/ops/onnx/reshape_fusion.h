// ONNX Runtime's optimizer makes a constant of a Reshape's target that is a Concat. An entry that is the data's own
// size on that axis becomes 0, and if just one other is computed it becomes -1: `[batch, h*w, 4]` is then `[0, -1, 4]`.
// That cannot be solved at a batch of 0, where the model as written runs.
#pragma once

#include <vector>

#include "analysis/facts.h"

namespace sw::onnx {

/// The Reshapes that may fail in this way in `model`, and did not in `original`. The two share their ids.
std::vector<NodeId> misfused_reshapes(const Model& model, const Facts& facts, const Model& original);

}  // namespace sw::onnx
