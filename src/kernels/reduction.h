// Kernels that combine many elements into one. Floats accumulate in double.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/evaluation.h"

namespace sw::kernels {

enum class Accumulation : uint8_t { Sum, Product, Mean, Min, Max };

/// Of an input that is not empty.
void reduce(Evaluation& e, Accumulation reduction, const Ints& axes);
void cumulative_sum(Evaluation& e, size_t axis, bool is_exclusive, bool is_reversed);
/// NumPy's.
void matmul(Evaluation& e);

}  // namespace sw::kernels
