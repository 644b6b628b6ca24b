// Makes ONNX nodes in the form that the model's version of the default domain gives them.
#pragma once

#include "ops/builder.h"

namespace sw {

std::unique_ptr<Builder> make_onnx_builder(Rewriter& rewriter, CurrentFacts& facts);

std::string_view onnx_operator(SizeOp op);

}  // namespace sw
