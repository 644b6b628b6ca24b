// Annotations to TypeProto. A type is written over the one that the file had, so that denotations,
// unknown fields and the spelling of unchanged sizes survive.
#pragma once

#include <string>
#include <string_view>

#include "formats/encoder.h"
#include "graph/annotation.h"
#include "support/hash_map.h"

namespace sw::onnx {

/// Whether runtimes accept the type: they need every element type.
bool is_complete(const Annotation* type);

/// What to do with the old shape when the new type has none.
enum class OldShape : bool { Drop, Keep };

/// Writes the fields of a TypeProto. `old` may be empty.
void write_type(Encoder& out, const Annotation& type, std::string_view old, OldShape old_shape = OldShape::Drop);

class ValueInfoWriter {
 public:
  explicit ValueInfoWriter(Encoder& out) : out_(out) {}

  /// `old` is the file's ValueInfoProto of this name, or empty. Its type stays if `type` is null.
  void write(wire::Key key, std::string_view name, const Annotation* type, std::string_view old, OldShape old_shape);
  /// For a value that had none, and needs none.
  void write_if_complete(wire::Key key, std::string_view name, const Annotation* type);

 private:
  /// Empty if the type is not complete.
  std::string_view encoded(const Annotation* type);

  Encoder& out_;
  HashMap<const Annotation*, std::string> encoded_;
};

}  // namespace sw::onnx
