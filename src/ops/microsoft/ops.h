// ONNX Runtime's own operators: `com.microsoft`, and those that it adds to the default domain.
#pragma once

#include "analysis/op_table.h"

namespace sw {

void add_microsoft_ops(OpTable& table);

}  // namespace sw
