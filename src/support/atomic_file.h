// Writing a file whole or not at all. Bytes go to a temporary file beside the target, which takes the target's name in
// one step, and only once it is on the disk if it replaces a file: a full disk, an error, a kill or a power cut leaves
// what was there before. Failures are InputErrors that name the file and the cause.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "support/leftovers.h"
#include "support/privacy.h"
#include "support/system/file.h"

namespace sw {

/// What is replaced when the target is a symbolic link.
enum class AtLink : uint8_t { ReplaceFile, ReplaceLink };

class AtomicFile {
 public:
  /// The file keeps the permissions of the one that it replaces, less those that `privacy` rules out. A stream cannot
  /// be replaced, and is written directly. What is not committed is discarded.
  explicit AtomicFile(std::string path, const Privacy& privacy = {}, AtLink at_link = AtLink::ReplaceFile);

  /// Says how much is about to be written, which spares the system from finding room block by block.
  void expect(uint64_t size) const;
  void write(std::string_view bytes) { write(std::span(&bytes, 1)); }
  /// One long write takes a third of the time that its pieces would.
  void write(std::span<const std::string_view> pieces);
  /// Before any `write`, and not for a stream: guesses that the file starts with these bytes, and writes more of them
  /// than last time. A later piece that is the same view, for the same place, is not written again. A wrong guess
  /// leaves no trace. The bytes must last until the file is closed. After a failure the file is of no use.
  void guess(std::string_view start);
  /// Takes the target's name.
  void commit();
  /// Commits only if no file has the target's name, and says whether it did.
  bool commit_if_absent();

  // The steps of `commit`, for files that commit together.
  void close();
  bool replaces_a_file() const;
  void sync() const;
  void rename();

 private:
  void open(const Privacy& privacy, AtLink at_link);
  void open_temporary(const Privacy& privacy);
  void write_over_guess(std::span<const std::string_view> pieces);

  std::string path_;    ///< As the user spelt it.
  std::string target_;  ///< The name that it takes.
  std::optional<Leftover> temporary_;
  os::File file_;
  std::string_view guessed_;
  size_t written_ = 0;  ///< Over a guess.
};

/// Waits until a file's bytes, or a folder's names, are on the disk.
void sync_to_disk(const std::string& path);

/// Replaces the file at `path` with `bytes`.
void write_file(const std::string& path, std::string_view bytes);

}  // namespace sw
