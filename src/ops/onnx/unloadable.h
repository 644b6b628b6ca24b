// Forms inside subgraphs that the runtime refuses to load, whether or not they would run.
#pragma once

#include "analysis/op.h"

namespace sw::onnx {

/// Leaves a node unchecked if its subgraphs have such a form.
void doubt_unloadable_subgraphs(Op& op);

}  // namespace sw::onnx
