// Files to models and back, in whichever format. Failures are InputErrors that name the cause.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "graph/model.h"

namespace sw {

enum class FileFormat : uint8_t { Onnx, GraphDef, GraphDefText, SavedModel };

/// The format that `--format` names.
FileFormat parse_file_format(std::string_view name);

/// With no format given, the extension tells it.
Model read_model(const std::string& path, std::optional<FileFormat> format = std::nullopt);
Model decode_model(std::string bytes, FileFormat format);

/// Types to write in place of those that values declare. A value without one keeps its own.
struct Annotations {
  IdVector<ValueId, const Annotation*> of;  ///< Equal types should share one annotation.
  Storage storage;
};

/// Replaces the file whole or not at all, and sees to it that external data is found from there.
void write_model(const Model& model, const std::string& path, const Annotations& annotations = {});
std::string encode_model(const Model& model, const Annotations& annotations = {});

}  // namespace sw
