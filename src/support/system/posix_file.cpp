#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <vector>

#include "support/system/file.h"

namespace sw::os {
namespace {

constexpr mode_t kPermissionBits = S_IRWXU | S_IRWXG | S_IRWXO;
constexpr mode_t kNewFileMode = 0666;
constexpr auto kSameOwner = static_cast<uid_t>(-1);
/// macOS refuses a call that moves 2 GiB.
constexpr size_t kMaxBytesInCall = size_t{1} << 30U;

[[noreturn]] void fail() { throw std::system_error(errno, std::generic_category()); }

int opened(int descriptor) {
  if (descriptor < 0) fail();
  return descriptor;
}

FileStatus status_from(const struct stat& file) {
  using enum FileStatus::Kind;
#ifdef __APPLE__
  const timespec written = file.st_mtimespec;
#else
  const timespec written = file.st_mtim;
#endif
  constexpr uint64_t kNanoseconds = 1'000'000'000;
  const FileStatus::Kind kind = S_ISREG(file.st_mode) ? Plain : S_ISDIR(file.st_mode) ? Folder : Other;
  return {.kind = kind,
          .size = static_cast<uint64_t>(file.st_size),
          .names = file.st_nlink,
          .written = static_cast<int64_t>(written.tv_sec * kNanoseconds + written.tv_nsec),
          .identity = {file.st_dev, file.st_ino}};
}

mode_t permissions_within(const Privacy& privacy) {
  if (privacy.readers == Privacy::Readers::Anyone) return kPermissionBits;
  return privacy.readers == Privacy::Readers::Group ? S_IRWXU | S_IRWXG : S_IRWXU;
}

/// Gives the file to `group`. If that is not allowed, the group that it has gets no more than others do.
void set_permissions(int file, mode_t mode, gid_t group) {
  constexpr unsigned kOthersToGroup = 3;
  if (::fchown(file, kSameOwner, group) != 0) mode &= ~mode_t{S_IRWXG} | (mode << kOthersToGroup);
  ::fchmod(file, mode);
}

/// Those of the first parts that one call can take.
int count_for_one_call(std::span<const iovec> parts) {
  const size_t most = std::min<size_t>(parts.size(), IOV_MAX);
  size_t count = 0;
  for (size_t bytes = 0; count < most && (bytes += parts[count].iov_len) <= kMaxBytesInCall;) ++count;
  return static_cast<int>(count);
}

void advise(std::string_view mapped, size_t offset, size_t size, int advice) {
  const size_t into_page = offset % static_cast<size_t>(::sysconf(_SC_PAGESIZE));
  ::madvise(const_cast<char*>(mapped.data()) + offset - into_page, size + into_page, advice);
}

}  // namespace

std::optional<FileStatus> status_of(const std::string& path) {
  struct stat file{};
  return ::stat(path.c_str(), &file) == 0 ? std::optional(status_from(file)) : std::nullopt;
}

Privacy privacy_of(const std::string& path) {
  struct stat file{};
  if (::stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode) || (file.st_mode & S_IROTH) != 0) return {};
  return {(file.st_mode & S_IRGRP) != 0 ? Privacy::Readers::Group : Privacy::Readers::Owner, file.st_gid};
}

bool is_link(const std::string& path) {
  struct stat file{};
  return ::lstat(path.c_str(), &file) == 0 && S_ISLNK(file.st_mode);
}

std::string real_path(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::canonical(path, ignored);
}

bool is_standard_output(const std::string& path) {
  const std::optional<FileStatus> file = status_of(path);
  struct stat output{};
  return file && ::fstat(STDOUT_FILENO, &output) == 0 && status_from(output).identity == file->identity;
}

bool is_stream(const std::string& path) {
  const std::optional<FileStatus> file = status_of(path);
  if ((file && file->kind == FileStatus::Kind::Other) || is_standard_output(path)) return true;
  // `/dev/stderr` and `/dev/fd/3` stand for whatever is open, which may be a plain file.
  if (path.starts_with("/dev/fd/")) return true;
  if (!is_link(path)) return false;
  const std::string folder = real_path(std::filesystem::path(path).replace_filename("."));
  return folder == "/dev" || folder.starts_with("/proc/");
}

bool is_null_device(const std::string& path) { return real_path(path) == "/dev/null"; }

bool ignores_letter_case() {
#ifdef __APPLE__
  return true;
#else
  return false;
#endif
}

void discard(const std::string& path) {
  if (::unlink(path.c_str()) != 0) ::rmdir(path.c_str());
}

void rename(const std::string& from, const std::string& to) {
  if (::rename(from.c_str(), to.c_str()) != 0) fail();
}

void sync(const std::string& path) {
  const int file = opened(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
#ifdef F_FULLFSYNC
  // On macOS `fsync` leaves the bytes in the drive's cache. Not every file system has this call.
  const bool is_done = ::fcntl(file, F_FULLFSYNC) == 0 || ::fsync(file) == 0;
#else
  const bool is_done = ::fsync(file) == 0;
#endif
  const int cause = errno;
  ::close(file);
  // EINVAL says that the file system has nothing to wait for.
  if (!is_done && cause != EINVAL) throw std::system_error(cause, std::generic_category());
}

void check_writable(const std::string& path) {
  if (::access(path.c_str(), W_OK) != 0) fail();
}

File File::to_read(const std::string& path) { return File(opened(::open(path.c_str(), O_RDONLY | O_CLOEXEC))); }

File File::to_append(const std::string& path) {
  return File(
      opened(is_standard_output(path) ? ::dup(STDOUT_FILENO) : ::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC)));
}

File File::create(const std::string& path, const Privacy& privacy) {
  const int file =
      ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kNewFileMode & permissions_within(privacy));
  if (file < 0 && errno == EEXIST) return {};
  opened(file);
  struct stat made{};
  if (privacy.readers == Privacy::Readers::Group && ::fstat(file, &made) == 0)
    set_permissions(file, made.st_mode & kPermissionBits, privacy.group);
  return File(file);
}

FileStatus File::status() const {
  struct stat file{};
  if (::fstat(handle_, &file) != 0) fail();
  return status_from(file);
}

size_t File::read(std::span<char> into) const {
  while (true) {
    const ssize_t count = ::read(handle_, into.data(), std::min(into.size(), kMaxBytesInCall));
    if (count >= 0) return static_cast<size_t>(count);
    if (errno != EINTR) fail();
  }
}

bool File::read_at(uint64_t offset, std::span<char> into) const {
  return ::pread(handle_, into.data(), into.size(), static_cast<off_t>(offset)) == std::ssize(into);
}

void File::set_aside([[maybe_unused]] uint64_t size) const {
#ifdef __linux__
  ::fallocate(handle_, FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(size));
#endif
}

void File::write(std::span<const std::string_view> pieces) const {
  std::vector<iovec> parts;
  for (const std::string_view piece : pieces)
    for (size_t at = 0; at < piece.size(); at += kMaxBytesInCall)
      parts.push_back({const_cast<char*>(piece.data()) + at, std::min(piece.size() - at, kMaxBytesInCall)});
  for (std::span<iovec> rest = parts; !rest.empty();) {
    const ssize_t count = ::writev(handle_, rest.data(), count_for_one_call(rest));
    if (count < 0 && errno != EINTR) fail();
    auto written = static_cast<size_t>(std::max<ssize_t>(count, 0));
    for (; !rest.empty() && written >= rest[0].iov_len; rest = rest.subspan(1)) written -= rest[0].iov_len;
    if (written > 0) rest[0] = {static_cast<char*>(rest[0].iov_base) + written, rest[0].iov_len - written};
  }
}

void File::seek(uint64_t offset) const {
  if (::lseek(handle_, static_cast<off_t>(offset), SEEK_SET) < 0) fail();
}

void File::end_here() const {
  if (::ftruncate(handle_, ::lseek(handle_, 0, SEEK_CUR)) != 0) fail();
}

void File::copy_permissions(const std::string& other, const Privacy& privacy) const {
  struct stat old{};
  if (::stat(other.c_str(), &old) != 0) fail();
  Privacy narrowed = privacy_of(other);
  narrowed.narrow(privacy);
  const gid_t group = narrowed.readers == Privacy::Readers::Group ? narrowed.group : old.st_gid;
  set_permissions(handle_, old.st_mode & permissions_within(narrowed), group);
}

void File::close() {
  if (!release()) fail();
}

bool File::release() noexcept { return handle_ == kClosed || ::close(std::exchange(handle_, kClosed)) == 0; }

Mapping::Mapping(const File& file, size_t size) {
  const void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.handle_, 0);
  if (start == MAP_FAILED) fail();
  bytes_ = {static_cast<const char*>(start), size};
}

Mapping::~Mapping() { ::munmap(const_cast<char*>(bytes_.data()), bytes_.size()); }

void Mapping::load([[maybe_unused]] size_t offset, [[maybe_unused]] size_t size) const {
#ifdef MADV_POPULATE_READ
  advise(bytes_, offset, size, MADV_POPULATE_READ);
#endif
}

void Mapping::release(size_t offset, size_t size) const { advise(bytes_, offset, size, MADV_DONTNEED); }

}  // namespace sw::os
