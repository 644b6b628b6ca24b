// Takes each node of the default domain through the steps between two opsets.
#pragma once

#include "ops/upgrade.h"

namespace sw::onnx {

const Upgrader& upgrader();

}  // namespace sw::onnx
