// Writing a file whole or not at all. Bytes go to a temporary file beside the target, which takes
// the target's name in one step: a full disk, an error or a kill leaves what was there before.
// Failures are InputErrors that name the file and the cause.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "support/descriptor.h"

namespace sw {

class AtomicFile {
 public:
  /// A symbolic link is followed. A device or a pipe cannot be replaced, and is written directly.
  explicit AtomicFile(std::string path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  /// Discards what was not committed.
  ~AtomicFile();

  void write(std::string_view bytes) { write(std::span(&bytes, 1)); }
  /// One long write takes a third of the time that its pieces would.
  void write(std::span<const std::string_view> pieces);
  /// Replaces the target, keeping its permissions.
  void commit();
  /// Commits only if no file has the target's name, and says whether it did.
  bool commit_if_absent();

 private:
  void open_temporary();
  [[noreturn]] void fail() const;

  std::string path_;    ///< As the user spelt it.
  std::string target_;  ///< With links followed.
  std::string temporary_;
  Descriptor file_;
};

/// Replaces the file at `path` with `bytes`.
void write_file(const std::string& path, std::string_view bytes);

}  // namespace sw
