// Several files of one folder that replace their predecessors together: none takes its name until all are written.
#pragma once

#include <string>
#include <vector>

namespace sw {

class StagedFiles {
 public:
  /// Makes the folder if need be. Failures are InputErrors that name the file and the cause.
  explicit StagedFiles(std::string folder);
  StagedFiles(const StagedFiles&) = delete;
  StagedFiles& operator=(const StagedFiles&) = delete;
  /// Discards what was not committed.
  ~StagedFiles();

  std::string path_of(const std::string& name) const;
  /// Where to write the file `name` for now: in the same folder, and with the same extension.
  std::string stage(const std::string& name);
  void commit();

 private:
  std::string staged_path(const std::string& name) const { return path_of("partial-" + name); }

  std::string folder_;
  std::vector<std::string> names_;
};

}  // namespace sw
