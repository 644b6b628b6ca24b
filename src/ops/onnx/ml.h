// The `ai.onnx.ml` domain: classical models and their preprocessing.
#pragma once

#include "analysis/op_table.h"

namespace sw {

void add_ml_ops(OpTable& table);

}  // namespace sw
