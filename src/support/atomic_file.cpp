#include "support/atomic_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <vector>

#include "support/error.h"
#include "support/text.h"

namespace sw {
namespace {

/// As `/dev/stdout` is, when the shell has sent it to a file.
bool is_standard_output(const struct stat& file) {
  struct stat output{};
  return ::fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == file.st_dev && output.st_ino == file.st_ino;
}

}  // namespace

AtomicFile::AtomicFile(std::string path) : path_(std::move(path)), target_(path_) {
  struct stat existing{};
  if (::stat(path_.c_str(), &existing) != 0) {
    if (errno != ENOENT || path_.empty()) fail();
    open_temporary();
  } else if (is_standard_output(existing)) {
    file_ = Descriptor(::dup(STDOUT_FILENO));
  } else if (!S_ISREG(existing.st_mode)) {
    file_ = Descriptor(::open(path_.c_str(), O_WRONLY | O_CLOEXEC));
  } else if (::access(path_.c_str(), W_OK) == 0) {
    std::error_code error;
    const std::filesystem::path resolved = std::filesystem::canonical(path_, error);
    if (!error) target_ = resolved;
    open_temporary();
    ::fchmod(file_.number(), existing.st_mode & 0777U);
  }
  if (!file_) fail();
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void AtomicFile::open_temporary() {
  const std::string folder = target_.substr(0, target_.rfind('/') + 1);
  for (int attempt = 0; !file_; ++attempt) {
    temporary_ = format("{}.shapewright-{}-{}.tmp", folder, ::getpid(), attempt);
    file_ = Descriptor(::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!file_ && errno != EEXIST) fail();
  }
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
  if (!file_.close()) fail();
#ifdef RENAME_EXCHANGE
  // Renaming over a file makes ext4 start writing the new one out, which takes longer than analysing
  // it did. After an exchange the temporary name is the old file's, and goes with this object.
  if (!temporary_.empty() && ::renameat2(AT_FDCWD, temporary_.c_str(), AT_FDCWD, target_.c_str(), RENAME_EXCHANGE) == 0)
    return;
#endif
  if (!temporary_.empty() && ::rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
}

bool AtomicFile::commit_if_absent() {
  if (!file_.close()) fail();
  // Creating the name claims it against other writers, on any file system.
  const Descriptor claim(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!claim && errno != EEXIST) fail();
  if (claim) commit();
  return static_cast<bool>(claim);
}

void AtomicFile::fail() const {
  const std::string cause = std::generic_category().message(errno);
  throw InputError(format("cannot write {}: {}", quote(path_), cause));
}

void write_file(const std::string& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace sw
