// ONNX Runtime's load-time inference, which is ONNX's own.
#pragma once

#include "ops/load_time.h"

namespace sw::onnx {

const LoadTimeInference& load_time_inference();

}  // namespace sw::onnx
