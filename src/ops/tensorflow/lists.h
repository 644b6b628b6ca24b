// TensorList and TensorArray, which are one thing to the analysis: so many slots, a declared shape
// for their items, and a summary of every item that was ever put in. A list is a value, and carries
// that record itself. An array is a resource, and its `flow` tensor carries the record, as it orders
// the reads after the writes.
#pragma once

#include <memory>

#include "analysis/tensor.h"

namespace sw::tensorflow {

/// What to report in place of a record: a list as a sequence, and for any other handle nothing.
std::shared_ptr<const Contents> final_contents(const Tensor& handle);

}  // namespace sw::tensorflow
