#include "support/atomic_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <vector>

#include "support/error.h"
#include "support/paths.h"
#include "support/text.h"

namespace sw {
namespace {

constexpr mode_t kPermissionBits = S_IRWXU | S_IRWXG | S_IRWXO;
constexpr mode_t kNewFileMode = 0666;
constexpr auto kSameOwner = static_cast<uid_t>(-1);

mode_t permissions_within(const Privacy& privacy) {
  if (privacy.readers == Privacy::Readers::Anyone) return kPermissionBits;
  return privacy.readers == Privacy::Readers::Group ? S_IRWXU | S_IRWXG : S_IRWXU;
}

/// Gives the file to `group`. If that is not allowed, the group that it has gets no more than others do.
void set_permissions(const Descriptor& file, mode_t mode, gid_t group) {
  constexpr unsigned kOthersToGroup = 3;
  if (::fchown(file.number(), kSameOwner, group) != 0) mode &= ~mode_t{S_IRWXG} | (mode << kOthersToGroup);
  ::fchmod(file.number(), mode);
}

[[noreturn]] void fail_to_write(const std::string& path) {
  const std::string cause = std::generic_category().message(errno);
  throw InputError(format("cannot write {}: {}", quote(path), cause));
}

/// EINVAL says that the file system has nothing to wait for.
bool try_to_sync(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file && (::fsync(file.number()) == 0 || errno == EINVAL);
}

}  // namespace

AtomicFile::AtomicFile(std::string path, const Privacy& privacy, AtLink at_link)
    : path_(std::move(path)), target_(path_) {
  if (is_stream(path_)) {
    open_stream();
    return;
  }
  struct stat old{};
  const bool exists = ::stat(path_.c_str(), &old) == 0;
  if (!exists && (errno != ENOENT || path_.empty())) fail();
  if (exists && S_ISDIR(old.st_mode)) throw InputError(format("cannot write {}: it is a folder", quote(path_)));

  std::error_code ignored;
  const bool is_link = std::filesystem::is_symlink(path_, ignored);
  if (!exists || (is_link && at_link == AtLink::ReplaceLink)) {
    Privacy narrowed = privacy;
    narrowed.narrow(Privacy::of(path_));
    open_temporary(narrowed);
    return;
  }
  if (::access(path_.c_str(), W_OK) != 0) fail();
  if (is_link) target_ = std::filesystem::canonical(path_, ignored);
  open_temporary({Privacy::Readers::Owner});
  Privacy narrowed = Privacy::of(target_);
  narrowed.narrow(privacy);
  const gid_t group = narrowed.readers == Privacy::Readers::Group ? narrowed.group : old.st_gid;
  set_permissions(file_, old.st_mode & permissions_within(narrowed), group);
}

void AtomicFile::open_stream() {
  file_ = Descriptor(is_standard_output(path_) ? ::dup(STDOUT_FILENO)
                                               : ::open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (!file_) fail();
}

void AtomicFile::open_temporary(const Privacy& privacy) {
  static std::atomic<unsigned> count;
  const std::string folder = target_.substr(0, target_.rfind('/') + 1);
  const mode_t mode = kNewFileMode & permissions_within(privacy);
  const Uninterrupted step;
  while (!file_) {
    std::string name = format("{}.shapewright-{}-{}.tmp", folder, ::getpid(), count++);
    file_ = Descriptor(::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (!file_ && errno != EEXIST) fail();
    if (file_) temporary_.emplace(std::move(name));
  }
  struct stat made{};
  if (privacy.readers == Privacy::Readers::Group && ::fstat(file_.number(), &made) == 0)
    set_permissions(file_, made.st_mode & kPermissionBits, privacy.group);
}

void AtomicFile::write(std::span<const std::string_view> pieces) {
  std::vector<iovec> parts;
  for (const std::string_view piece : pieces)
    if (!piece.empty()) parts.push_back({const_cast<char*>(piece.data()), piece.size()});
  for (std::span<iovec> rest = parts; !rest.empty();) {
    const ssize_t count = ::writev(file_.number(), rest.data(), std::min<int>(rest.size(), IOV_MAX));
    if (count < 0 && errno != EINTR) fail();
    auto written = static_cast<size_t>(std::max<ssize_t>(count, 0));
    for (; !rest.empty() && written >= rest[0].iov_len; rest = rest.subspan(1)) written -= rest[0].iov_len;
    if (written > 0) rest[0] = {static_cast<char*>(rest[0].iov_base) + written, rest[0].iov_len - written};
  }
}

void AtomicFile::commit() {
  close();
  if (replaces_a_file()) sync();
  rename();
}

bool AtomicFile::commit_if_absent() {
  close();
  const Uninterrupted step;
  // Creating the name claims it against other writers, on any file system.
  const Descriptor claim(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kNewFileMode));
  if (!claim && errno != EEXIST) fail();
  if (claim) rename();
  return static_cast<bool>(claim);
}

void AtomicFile::close() {
  if (!file_.close()) fail();
}

bool AtomicFile::replaces_a_file() const { return temporary_ && is_taken(target_); }

void AtomicFile::sync() const {
  if (temporary_ && !try_to_sync(temporary_->path())) fail();
}

void AtomicFile::rename() {
  if (!temporary_) return;
  const Uninterrupted step;
  if (::rename(temporary_->path().c_str(), target_.c_str()) != 0) fail();
  temporary_->keep();
  temporary_.reset();
}

void AtomicFile::fail() const { fail_to_write(path_); }

void sync_to_disk(const std::string& path) {
  if (!try_to_sync(path)) fail_to_write(path);
}

void write_file(const std::string& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace sw
