// Gives a model that is being written the data files that it needs, in its own folder: runtimes refuse paths that leave
// it, and links too. Those files hold the weights that the model uses, and nothing else.
//
// No file is ever changed, since another model may use it. A file with the same bytes is shared, and otherwise the new
// one takes the next free name.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/onnx/external_data.h"
#include "formats/provenance.h"
#include "support/staged_files.h"

namespace sw::onnx {

struct DataReference {
  std::string location;
  uint64_t offset = 0;
  uint64_t length = 0;

  bool operator==(const DataReference&) const = default;
};

/// The tensors of one data file that a model uses.
struct DataUse {
  const DataFile* file = nullptr;
  std::vector<const ExternalPayload*> referenced;
  std::vector<const ExternalPayload*> embedded;  ///< They move into the model itself.
};

class DataPlacement {
 public:
  DataPlacement(std::filesystem::path model_path, const Provenance& provenance, StagedFiles& files)
      : model_path_(std::move(model_path)), provenance_(provenance), files_(files) {}

  /// Where the written model finds each of the referenced tensors. Nothing, if their references stay as they are.
  std::vector<DataReference> place(const DataUse& use);
  /// Stores these tensors beside the model, and says where each is.
  std::vector<DataReference> add(std::span<const std::string_view> tensors, const MappedFile* mapped);

 private:
  std::filesystem::path beside_model(const std::string& location) const;
  void check_still_missing(const DataFile& file) const;
  std::vector<DataReference> pack(const std::string& name, std::span<const std::string_view> tensors,
                                  const MappedFile* mapped);
  /// Gives the location: `name`, perhaps with a number.
  std::string store(const std::string& name, std::span<const std::string_view> pieces, const MappedFile* mapped);

  std::filesystem::path model_path_;
  const Provenance& provenance_;
  StagedFiles& files_;
};

}  // namespace sw::onnx
