// Where, with each side known under its own case.
#pragma once

#include "analysis/op.h"

namespace sw::onnx {

/// T5 sorts distances into buckets by `Where(d < 16, d, f(log(d)))`. Over all of `d` the second side has no range,
/// since `d` may be 0, and the first may pass the table. So where an integer tensor is compared with one number, each
/// side is replayed on the part of that tensor's range for which it is chosen.
Tensor where(Op& op);

}  // namespace sw::onnx
