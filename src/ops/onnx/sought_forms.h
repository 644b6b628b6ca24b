// The spellings that ONNX Runtime's transformer optimizer looks for, and that a simpler spelling would hide from it.
#pragma once

#include <vector>

#include "analysis/current_facts.h"
#include "graph/model.h"

namespace sw::onnx {

/// The nodes of any such form that ends in `last`.
std::vector<NodeId> sought_form(const Model& model, const CurrentFacts& facts, NodeId last);

}  // namespace sw::onnx
