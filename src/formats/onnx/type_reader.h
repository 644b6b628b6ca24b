// TypeProto to annotations.
#pragma once

#include <string_view>

#include "graph/model.h"
#include "support/hash_map.h"

namespace sw::onnx {

/// Of a TensorShapeProto's Dimension.
DeclaredSize read_size(std::string_view dimension);

class TypeReader {
 public:
  explicit TypeReader(Storage& storage) : storage_(storage) {}

  /// Null if the message states no type that shapewright knows. Equal messages share one annotation.
  const Annotation* read(std::string_view message, int depth = 0);

 private:
  const Annotation* decode(std::string_view message, int depth);

  Storage& storage_;
  HashMap<std::string_view, const Annotation*> seen_;
};

}  // namespace sw::onnx
