// ONNX's operators and ONNX Runtime's own, decoded onto the framework-neutral rules.
#pragma once

#include "analysis/op_table.h"

namespace sw {

void add_onnx_ops(OpTable& table);

}  // namespace sw
