#include "support/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <system_error>

#include "support/error.h"
#include "support/text.h"

namespace sw {
namespace {

/// No protobuf is longer, and an endless device must not fill the memory.
constexpr size_t kMaxCopiedBytes = size_t{1} << 31U;

/// Only such a file stays open: a model may have more small data files than a process has descriptors.
constexpr size_t kLargeFileBytes = size_t{1} << 24U;

[[noreturn]] void fail(const std::string& path, int code) {
  throw InputError(format("cannot read {}: {}", quote(path), std::generic_category().message(code)));
}

std::string read_to_end(const Descriptor& file, const std::string& path, size_t expected_size) {
  if (expected_size > kMaxCopiedBytes) fail(path, EFBIG);
  std::string bytes;
  bytes.reserve(expected_size);
  std::array<char, 65536> block;
  while (const ssize_t count = ::read(file.number(), block.data(), block.size())) {
    if (count < 0 && errno != EINTR) fail(path, errno);
    if (count > 0) bytes.append(block.data(), static_cast<size_t>(count));
    if (bytes.size() > kMaxCopiedBytes) fail(path, EFBIG);
  }
  return bytes;
}

}  // namespace

MappedFile::MappedFile(const std::string& path, Holding holding) {
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file || ::fstat(file.number(), &status) != 0) fail(path, errno);
  const size_t size = S_ISREG(status.st_mode) ? static_cast<size_t>(status.st_size) : 0;
  if (size == 0 || holding == Holding::Copy) {
    copy_ = read_to_end(file, path, size);
    bytes_ = copy_;
    return;
  }
  const void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number(), 0);
  if (start == MAP_FAILED) fail(path, errno);
  bytes_ = {static_cast<const char*>(start), size};
  mapped_ = true;
  if (size >= kLargeFileBytes) large_file_ = std::move(file);
}

MappedFile::~MappedFile() {
  if (mapped_) ::munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

std::optional<size_t> MappedFile::offset_of(std::string_view part) const {
  const size_t offset = reinterpret_cast<uintptr_t>(part.data()) - reinterpret_cast<uintptr_t>(bytes_.data());
  const bool inside = mapped_ && offset <= bytes_.size() && part.size() <= bytes_.size() - offset;
  return inside ? std::optional(offset) : std::nullopt;
}

std::string MappedFile::peek(std::string_view part) const {
  const std::optional<size_t> offset = large_file_ ? offset_of(part) : std::nullopt;
  std::string copy(part.size(), '\0');
  if (!offset ||
      ::pread(large_file_.number(), copy.data(), copy.size(), static_cast<off_t>(*offset)) != std::ssize(copy))
    copy = part;
  return copy;
}

void MappedFile::release(std::string_view part) const {
  const std::optional<size_t> offset = offset_of(part);
  if (!offset) return;
  const size_t into_page = *offset % static_cast<size_t>(::sysconf(_SC_PAGESIZE));
  ::madvise(const_cast<char*>(part.data()) - into_page, part.size() + into_page, MADV_DONTNEED);
}

}  // namespace sw
