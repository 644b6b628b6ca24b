// TensorFlow's operators, decoded onto the framework-neutral rules.
#pragma once

#include "analysis/op_table.h"

namespace sw {

/// Also gives the table the schedule that dataflow graphs need.
void add_tensorflow_ops(OpTable& table);

}  // namespace sw
