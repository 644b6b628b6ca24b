// TensorFlow's TensorProto to a constant and back. A message may list fewer values than the tensor
// has elements: the last one then fills the rest, and with none they are all zero.
#pragma once

#include <string_view>

#include "formats/encoder.h"
#include "formats/reading.h"
#include "graph/constant.h"

namespace sw::tensorflow {

/// `owner` names the tensor in an error.
Constant read_tensor(std::string_view message, std::string_view owner, ExpansionBudget& budget);
void write_tensor(Encoder& out, const Constant& constant);

}  // namespace sw::tensorflow
