// Files that appear together. None takes its name until all are written, and an interrupt then waits for the last.
// Without a commit, the folders are left as they were. Failures are InputErrors that name the file and the cause.
#pragma once

#include <filesystem>
#include <list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/atomic_file.h"
#include "support/function_ref.h"
#include "support/leftovers.h"
#include "support/privacy.h"

namespace sw {

class StagedFiles {
 public:
  StagedFiles() = default;
  StagedFiles(const StagedFiles&) = delete;
  StagedFiles& operator=(const StagedFiles&) = delete;
  ~StagedFiles();

  /// Makes it and its parents, if need be.
  void make_folder(const std::filesystem::path& folder);
  /// A file to write, until the next is added. A link of that name is replaced, since others may share what it leads
  /// to.
  AtomicFile& add(const std::string& path, const Privacy& privacy);
  /// Starts a file with a guess at its bytes (`AtomicFile::guess`), for as long as there is time. `add` takes it up if
  /// it is asked for the same file, and otherwise it is dropped. A failure is left for the real write to meet.
  void guess(const std::string& path, const Privacy& privacy, std::string_view bytes, FunctionRef<bool()> has_time);
  /// Gives a file its name now, if that is free, and says whether it was. It is removed again unless all commit.
  bool add_if_absent(AtomicFile& file, const std::string& path);
  /// A file or link, or a folder if it is empty by then, to remove once the others are in place.
  void retire(std::string path) { retired_.push_back(std::move(path)); }
  void commit();

 private:
  std::list<Leftover> made_;  ///< The newest first.
  std::list<AtomicFile> files_;
  std::list<AtomicFile> early_;  ///< At most one.
  std::pair<std::string, Privacy> early_request_;
  std::vector<std::string> retired_;
};

}  // namespace sw
