// The temporary buffers of ONNX Runtime's CPU kernels, with one thread.
#pragma once

#include <cstdint>

#include "analysis/node_view.h"
#include "ops/session_memory.h"
#include "symbolic/scope.h"

namespace sw::onnx {

/// The most bytes at any allowed size. A `Conv` is taken to run on plain tensors. Throws Overflow.
int64_t kernel_workspace(const NodeView& node, const SessionMemory& memory, Scope& scope);
/// The same for a convolution of 8-bit integers.
int64_t integer_conv_workspace(const NodeView& node, int filter, Scope& scope);

}  // namespace sw::onnx
