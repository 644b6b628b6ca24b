// What a session of ONNX Runtime 1.32 allocates on a CPU, with its default optimizations and no arena.
#pragma once

#include "analysis/facts.h"
#include "ops/session_memory.h"

namespace sw::onnx {

/// Fills in the kernels, and corrects the given bytes. Throws Overflow.
void describe_session(const Model& model, const Facts& facts, SessionMemory& memory);

}  // namespace sw::onnx
