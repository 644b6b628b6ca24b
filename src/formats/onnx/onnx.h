// The ONNX format: a ModelProto to a Model and back.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "formats/encoder.h"
#include "formats/file_format.h"
#include "formats/provenance.h"

namespace sw::onnx {

extern const Dialect kDialect;
extern const Codec kCodec;

/// Fills in a model whose `source` is set. External data is looked for beside the path of its `provenance`.
void read(Model& model, Provenance& provenance);

/// Weights that were external lie beside `path`, and so do the others if the model is longer than `limit`. A stream
/// gets them all within the model.
void write(const Model& model, const std::string& path, const Annotations& annotations, StagedFiles& files,
           size_t limit = kMaxMessageBytes);
/// The same for rewrites of one model. They share their data files, and the weights that several of them hold move into
/// one too, unless those are few.
void write_sharing(std::span<const Sibling> siblings, StagedFiles& files);
/// Holds the external weights too, unless they are missing or do not fit: then the references stay as they are.
std::string encode(const Model& model, const Annotations& annotations);

}  // namespace sw::onnx
