// Constants to TensorProto and SparseTensorProto. One that was read keeps its encoding.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/encoder.h"
#include "formats/onnx/data_placement.h"
#include "graph/constant.h"
#include "support/hash_map.h"

namespace sw::onnx {

class TensorWriter {
 public:
  /// With no placement, external data stays where the model says that it is.
  explicit TensorWriter(DataPlacement* placement) : placement_(placement) {}

  /// Writes the fields of a SparseTensorProto if the constant has `sparse_parts`, and else of a
  /// TensorProto. With an empty name it keeps its own.
  void write(Encoder& out, const Constant& constant, std::string_view name = {});
  /// Whether `write` would give just the constant's `source`.
  bool is_unchanged(const Constant& constant);

  /// Puts the large constants written so far into a data file, to which they refer from now on.
  void spill(const MappedFile* mapped);

 private:
  struct Reference {
    std::string location;
    uint64_t offset = 0;
  };

  void write_sparse(Encoder& out, const Constant& constant, std::string_view name);
  std::optional<Reference> new_reference(const Constant& constant);

  DataPlacement* placement_;
  std::vector<const Constant*> large_;
  std::string spill_location_;
  HashMap<const Constant*, uint64_t> spill_offsets_;
};

}  // namespace sw::onnx
