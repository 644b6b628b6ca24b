// Gives a model that is being written the data files that it needs, in its own folder: runtimes
// refuse paths that leave it, and links too. No file is ever changed, since another model may use
// it. A file with the same bytes is shared, and otherwise the new one takes the next free name.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/onnx/external_data.h"
#include "support/hash_map.h"

namespace sw::onnx {

class DataPlacement {
 public:
  explicit DataPlacement(std::string model_path) : model_path_(std::move(model_path)) {}
  DataPlacement(const DataPlacement&) = delete;
  DataPlacement& operator=(const DataPlacement&) = delete;
  /// Removes the files that it made, unless they were kept.
  ~DataPlacement();

  /// Where the written model finds this file's bytes, at the same offsets.
  std::string location_of(const DataFile& file);
  /// Stores these bytes beside the model, and gives their location.
  std::string add(std::span<const std::string_view> pieces, const MappedFile* mapped);
  /// To be called once the model is in place.
  void keep() { made_.clear(); }

 private:
  std::string relocate(const DataFile& file);
  std::string store(const std::string& name, std::span<const std::string_view> pieces, const MappedFile* mapped);

  std::string model_path_;
  HashMap<const DataFile*, std::string> locations_;
  std::vector<std::string> made_;
};

}  // namespace sw::onnx
