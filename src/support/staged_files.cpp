#include "support/staged_files.h"

#include <filesystem>

#include "support/error.h"
#include "support/text.h"

namespace sw {

namespace fs = std::filesystem;

StagedFiles::StagedFiles(std::string folder) : folder_(std::move(folder)) {
  std::error_code error;
  fs::create_directories(folder_, error);
  if (error) throw InputError(format("cannot make the folder {}: {}", quote(folder_), error.message()));
}

StagedFiles::~StagedFiles() {
  std::error_code ignored;
  for (const std::string& name : names_) fs::remove(staged_path(name), ignored);
}

std::string StagedFiles::path_of(const std::string& name) const { return fs::path(folder_) / name; }

std::string StagedFiles::stage(const std::string& name) {
  std::error_code ignored;
  if (fs::is_directory(path_of(name), ignored))
    throw InputError(format("cannot write {}: it is a folder", quote(path_of(name))));
  names_.push_back(name);
  return staged_path(name);
}

void StagedFiles::commit() {
  for (const std::string& name : names_) {
    std::error_code error;
    fs::rename(staged_path(name), path_of(name), error);
    if (error) throw InputError(format("cannot write {}: {}", quote(path_of(name)), error.message()));
  }
  names_.clear();
}

}  // namespace sw
