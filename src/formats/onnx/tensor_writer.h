// Constants to TensorProto and SparseTensorProto. One that was read keeps its encoding.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "formats/encoder.h"
#include "formats/onnx/data_placement.h"
#include "graph/constant.h"
#include "support/hash_map.h"

namespace sw::onnx {

/// A first round of writing shows which constants the model uses. Once they are placed, the next refers to them there.
class TensorWriter {
 public:
  /// Which external constants move into the model, if their file is there.
  enum class Embed : uint8_t { Small, All };

  explicit TensorWriter(Embed embed) : embed_(embed) {}

  /// Writes the fields of a SparseTensorProto if the constant has `sparse_parts`, and else of a
  /// TensorProto. With an empty name it keeps its own.
  void write(Encoder& out, const Constant& constant, std::string_view name = {});
  /// Whether `write` would give just the constant's `source`.
  bool is_unchanged(const Constant& constant);

  /// Refuses if a data file of the constants written so far is no longer as it was when the model was read.
  void check_unchanged_files() const;
  /// Gives the external constants written so far their places, and says whether there were any.
  bool place_external(DataPlacement& placement);
  /// Puts the other large constants written so far into a data file.
  void spill(DataPlacement& placement, const MappedFile* mapped);
  /// Places the external constants that any of these has written so far, and the large ones that several have.
  static void place_together(std::span<TensorWriter> writers, DataPlacement& placement, const MappedFile* mapped);

 private:
  /// How a constant's elements are written: as in its `source`, within the model, or as a reference.
  struct Within {};
  using Form = std::variant<std::monostate, Within, DataReference>;

  DataUse& use_of(const DataFile* file);
  Form form_of(const Constant& constant);
  Form form_of(const ExternalPayload& external, const Constant& constant);
  static void spill_together(std::span<TensorWriter> writers, DataPlacement& placement, const MappedFile* mapped);
  void write_sparse(Encoder& out, const Constant& constant, std::string_view name);

  Embed embed_;
  std::vector<DataUse> uses_;  ///< One for each data file, in the order met.
  HashMap<const DataFile*, size_t> use_of_file_;
  HashMap<const ExternalPayload*, DataReference> placed_;
  std::vector<const Constant*> large_;
  HashMap<const Constant*, DataReference> spilled_;
};

}  // namespace sw::onnx
