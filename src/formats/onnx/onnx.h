// The ONNX format: a ModelProto to a Model and back.
#pragma once

#include <cstdint>
#include <string>

#include "formats/encoder.h"
#include "formats/model_file.h"

namespace sw::onnx {

/// Fills in a model whose `source` is set. External data is looked for beside its `path`.
void read(Model& model);

/// A model longer than `limit` gets its weights in a file beside it.
void write(const Model& model, const std::string& path, const Annotations& annotations,
           size_t limit = kMaxMessageBytes);
/// References to external data stay as they are.
std::string encode(const Model& model, const Annotations& annotations);

}  // namespace sw::onnx
