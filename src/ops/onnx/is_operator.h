// Tells one of ONNX's own operators from a namesake in another domain.
#pragma once

#include <string_view>

#include "graph/model.h"

namespace sw::onnx {

inline bool is_operator(const Node& node, std::string_view op) { return node.domain.empty() && node.op == op; }

}  // namespace sw::onnx
