// Kernels that only move elements, of any type that takes whole bytes. Data is input 0, and indices input 1.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/evaluation.h"

namespace sw::kernels {

/// The same elements in the same order.
void view(Evaluation& e);
void transpose(Evaluation& e, const Ints& permutation);
/// Takes every `steps[axis]`th element from the index `starts[axis]`, which lies within the axis.
void slice(Evaluation& e, const Ints& starts, const Ints& steps);
/// Broadcasts `source` to the output's shape.
void expand(Evaluation& e, const Constant& source);
void tile(Evaluation& e);
/// Of the first `count` inputs.
void concat(Evaluation& e, size_t axis, size_t count);
void split(Evaluation& e, size_t axis);
/// With `value`, or else with zeros. A negative amount crops.
void pad(Evaluation& e, const Ints& before, const Constant* value);
/// Input 1 where input 0 holds, else input 2.
void where(Evaluation& e);
/// Zeroes each matrix below, or above, its `diagonal`th diagonal.
void triangle(Evaluation& e, bool keeps_upper, int64_t diagonal);

/// In these, a negative index counts from the end.
void gather(Evaluation& e, size_t axis);
void gather_elements(Evaluation& e, size_t axis);
void gather_nd(Evaluation& e, size_t batch_axes);
/// Input 2 holds the updates. Of two for one place, the later stands.
void scatter_nd(Evaluation& e);

/// The coordinates of the elements that are not 0, with a row for each axis.
void nonzero(Evaluation& e);

}  // namespace sw::kernels
