// Decodes ONNX's operators onto the framework-neutral kernels.
#pragma once

#include "analysis/op_table.h"

namespace sw {

/// For the default domain, whose rules must be in the table already.
void add_onnx_kernels(OpTable& table);

}  // namespace sw
