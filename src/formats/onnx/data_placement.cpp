#include "formats/onnx/data_placement.h"

#include <filesystem>

#include "formats/encoder.h"
#include "formats/reading.h"
#include "support/atomic_file.h"

namespace sw::onnx {
namespace {

namespace fs = std::filesystem;

/// Whether `path` is a plain file, as runtimes want it, with just these bytes.
bool holds(const fs::path& path, std::span<const std::string_view> pieces, const MappedFile* mapped) {
  constexpr size_t kBlock = size_t{1} << 23U;
  size_t size = 0;
  for (const std::string_view piece : pieces) size += piece.size();
  std::error_code error;
  if (fs::is_symlink(path, error) || fs::hard_link_count(path, error) != 1 || fs::file_size(path, error) != size)
    return false;

  const MappedFile existing(path);
  std::string_view rest = existing.bytes();
  for (const std::string_view piece : pieces) {
    for (size_t at = 0; at < piece.size(); at += kBlock) {
      const std::string_view block = piece.substr(at, kBlock);
      if (!rest.starts_with(block)) return false;
      existing.release(rest.substr(0, block.size()));
      if (mapped != nullptr) mapped->release(block);
      rest.remove_prefix(block.size());
    }
  }
  return true;
}

}  // namespace

DataPlacement::~DataPlacement() {
  std::error_code ignored;
  for (const std::string& path : made_) fs::remove(path, ignored);
}

std::string DataPlacement::location_of(const DataFile& file) {
  std::string& location = locations_[&file];
  if (location.empty()) location = relocate(file);
  return location;
}

std::string DataPlacement::relocate(const DataFile& file) {
  const fs::path beside = fs::path(model_path_).parent_path() / file.location;
  std::error_code absent;
  if (fs::equivalent(file.path, model_path_, absent) ||
      (file.path.empty() && beside.lexically_normal() == fs::path(model_path_).lexically_normal()))
    refuse("cannot write {}: that file holds the model's external data", quote(model_path_));
  if (file.path.empty() || fs::equivalent(file.path, beside, absent)) return file.location;

  const MappedFile contents(file.path);
  const std::string_view bytes = contents.bytes();
  return store(fs::path(file.location).filename(), {&bytes, 1}, &contents);
}

std::string DataPlacement::add(std::span<const std::string_view> pieces, const MappedFile* mapped) {
  return store(fs::path(model_path_).filename().string() + ".data", pieces, mapped);
}

std::string DataPlacement::store(const std::string& name, std::span<const std::string_view> pieces,
                                 const MappedFile* mapped) {
  const fs::path model = model_path_;
  for (int attempt = 0;; ++attempt) {
    std::string location = attempt == 0 ? name : format("{}.{}", name, attempt);
    if (location == model.filename()) continue;
    const fs::path path = model.parent_path() / location;
    std::error_code absent;
    if (!fs::exists(fs::symlink_status(path, absent))) {
      AtomicFile file(path);
      write_pieces(file, pieces, mapped);
      if (file.commit_if_absent()) {
        made_.push_back(path);
        return location;
      }
    }
    if (holds(path, pieces, mapped)) return location;
  }
}

}  // namespace sw::onnx
