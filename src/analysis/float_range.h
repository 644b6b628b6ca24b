// The lattice of ranges of floats. Ends round outward, so a range holds whether or not a runtime keeps more precision
// between two nodes than their dtype has, as ONNX Runtime does for float16.
#pragma once

#include "analysis/tensor.h"

namespace sw {

FloatRange join(const FloatRange& a, const FloatRange& b);
/// The least range around it whose ends `dtype` can hold. Of floats of 8 bits and fewer nothing is said.
FloatRange rounded_outward(const FloatRange& range, DType dtype);
/// One range for all elements of a float tensor, from whatever is known of them.
FloatRange float_range(Scope& scope, const Tensor& tensor);
/// Whether that can say anything. Most tensors are activations or weights, for which this is all the work.
bool may_have_float_range(const Tensor& tensor);

}  // namespace sw
