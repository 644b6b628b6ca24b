// The fact about a handle: a few plain facts kept together, such as a list's length and its items.
//
// Branches join a record field by field. Loops carry its fields as values of their own, so that
// each gets a closed form. Records exist only while an analysis runs.
#pragma once

#include <span>

#include "analysis/tensor.h"

namespace sw {

/// `handle`, holding these fields.
Tensor with_fields(Tensor handle, Tensors fields);
/// Empty unless the tensor holds a record.
std::span<const Tensor> fields_of(const Tensor& tensor);

/// The tensors without their records, each followed by as many fields as its counterpart in
/// `pattern` has. Fields that a tensor lacks are unknown.
Tensors flatten_records(std::span<const Tensor> tensors, std::span<const Tensor> pattern);
/// The inverse.
Tensors rebuild_records(Tensors flat, std::span<const Tensor> pattern);

}  // namespace sw
