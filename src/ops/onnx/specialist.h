// ONNX's operators for one field each (language, signals, vision, text, training), and its preview domains.
#pragma once

#include "analysis/op_table.h"

namespace sw {

void add_specialist_ops(OpTable& table);

}  // namespace sw
