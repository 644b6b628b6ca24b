// Files, as far as systems differ in them and std::filesystem does not hide it: MinGW's knows nothing of links. Paths
// are UTF-8 on Windows. What can fail throws a std::system_error, and the caller says which file it was.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "support/privacy.h"

namespace sw::os {

/// On every system.
inline constexpr std::string_view kStandardOutputPath = "/dev/stdout";

struct FileStatus {
  enum class Kind : uint8_t { Plain, Folder, Other };

  Kind kind = Kind::Other;
  uint64_t size = 0;
  uint64_t names = 0;                      ///< How many hard links it has.
  int64_t written = 0;                     ///< When, in the system's own unit.
  std::pair<uint64_t, uint64_t> identity;  ///< The same under each of its names.

  bool is_plain() const { return kind == Kind::Plain; }
};

// None of these fails: a path that cannot be looked at is none of the things asked about.

/// Of what links lead to.
std::optional<FileStatus> status_of(const std::string& path);
/// Anyone, for what is no plain file.
Privacy privacy_of(const std::string& path);
/// A symbolic link or, on Windows, a junction.
bool is_link(const std::string& path);
/// Absolute, and with no link on the way. Empty if nothing is there.
std::string real_path(const std::string& path);
/// Under any name, that of the file to which the shell has sent it included.
bool is_standard_output(const std::string& path);
/// Whether it can only be written in place, and has no folder for other files: a device, a pipe, or an open descriptor.
bool is_stream(const std::string& path);
/// Whether what is written to it is thrown away.
bool is_null_device(const std::string& path);
/// Whether the system's usual file system takes `A` and `a` for one name.
bool ignores_letter_case();

/// Removes a file, a link or an empty folder if it can. A signal's handler may call this.
void discard(const std::string& path);
/// Gives `from` the name `to`, in place of any file that has it. Who has that file open or mapped keeps its bytes.
void rename(const std::string& from, const std::string& to);
/// Waits until a file's bytes, or a folder's names, are on the disk.
void sync(const std::string& path);
/// Fails unless this process may write to the file.
void check_writable(const std::string& path);

/// An open file that closes itself.
class File {
 public:
  static File to_read(const std::string& path);
  /// For what `is_stream`.
  static File to_append(const std::string& path);
  /// A new file that only those whom `privacy` admits can read. Not open if the name is taken.
  static File create(const std::string& path, const Privacy& privacy);

  File() = default;
  File(File&& other) noexcept : handle_(std::exchange(other.handle_, kClosed)) {}
  File& operator=(File&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~File() { release(); }

  explicit operator bool() const { return handle_ != kClosed; }
  FileStatus status() const;

  /// Gives how many bytes it read, which is 0 only at the end.
  size_t read(std::span<char> into) const;
  /// Says whether it could fill all of `into`. Several threads may call this at once.
  bool read_at(uint64_t offset, std::span<char> into) const;
  /// Asks for room on the disk for the first `size` bytes. It is only a hint, and the file gets no longer.
  void set_aside(uint64_t size) const;
  void write(std::span<const std::string_view> pieces) const;
  /// Where the next write starts.
  void seek(uint64_t offset) const;
  /// Cuts off all that follows that place.
  void end_here() const;
  /// Opens a file that was created for its owner alone to those who may use `other`, less those whom `privacy` rules
  /// out.
  void copy_permissions(const std::string& other, const Privacy& privacy) const;
  /// Fails if a delayed write did.
  void close();

 private:
  friend class Mapping;
  static constexpr intptr_t kClosed = -1;

  explicit File(intptr_t handle) : handle_(handle) {}
  bool release() noexcept;

  intptr_t handle_ = kClosed;  ///< A descriptor, or a HANDLE.
};

/// The first bytes of a file, in memory and read only.
class Mapping {
 public:
  /// `size` is not 0. The file need not stay open.
  Mapping(const File& file, size_t size);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  std::string_view bytes() const { return bytes_; }
  /// Brings in the pages of some of its bytes at once, which is quicker than as they are read. It is only a hint.
  void load(size_t offset, size_t size) const;
  /// Gives back the memory behind some of its bytes, which stay readable.
  void release(size_t offset, size_t size) const;

 private:
  std::string_view bytes_;
  File file_;  ///< Open where the system needs that.
};

}  // namespace sw::os
