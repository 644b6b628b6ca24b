// When ONNX Runtime's optimizer folds a Shape, it deletes the nodes that only that Shape needed. It then overlooks the
// readers that it has just inlined from an If, and so deletes what they read. In a subgraph it also overlooks readers
// of the If's results, and deletes what it has inlined.
#pragma once

#include <vector>

#include "analysis/facts.h"

namespace sw::onnx {

/// The Ifs to which that would happen if the optimizer could fold their conditions, for each graph.
IdVector<GraphId, std::vector<NodeId>> unsafe_to_inline(const Model& model, const Facts& facts);

}  // namespace sw::onnx
