// Attributes to AttributeProto, but for graphs, which the graph's writer handles.
#pragma once

#include "formats/encoder.h"
#include "formats/onnx/tensor_writer.h"
#include "graph/model.h"

namespace sw::onnx {

/// Whether the attribute's `source` can be copied as it is.
bool is_unchanged(const Attribute& attribute, TensorWriter& tensors);

/// Writes nothing for an attribute that has neither a value nor a source.
void write_attribute(Encoder& out, wire::Key key, const Attribute& attribute, TensorWriter& tensors);

}  // namespace sw::onnx
