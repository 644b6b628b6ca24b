#include "support/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <system_error>

#include "support/descriptor.h"
#include "support/error.h"
#include "support/text.h"

namespace sw {
namespace {

/// No protobuf is longer, and an endless device must not fill the memory.
constexpr size_t kMaxPipedBytes = size_t{1} << 31U;

[[noreturn]] void fail(const std::string& path, int code) {
  throw InputError(format("cannot read {}: {}", quote(path), std::generic_category().message(code)));
}

std::string read_to_end(const Descriptor& file, const std::string& path) {
  std::string bytes;
  std::array<char, 65536> block;
  while (const ssize_t count = ::read(file.number(), block.data(), block.size())) {
    if (count < 0 && errno != EINTR) fail(path, errno);
    if (count > 0) bytes.append(block.data(), static_cast<size_t>(count));
    if (bytes.size() > kMaxPipedBytes) fail(path, EFBIG);
  }
  return bytes;
}

}  // namespace

MappedFile::MappedFile(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file || ::fstat(file.number(), &status) != 0) fail(path, errno);
  if (!S_ISREG(status.st_mode) || status.st_size == 0) {
    piped_ = read_to_end(file, path);
    bytes_ = piped_;
    return;
  }
  const auto size = static_cast<size_t>(status.st_size);
  const void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number(), 0);
  if (start == MAP_FAILED) fail(path, errno);
  bytes_ = {static_cast<const char*>(start), size};
  mapped_ = true;
}

MappedFile::~MappedFile() {
  if (mapped_) ::munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

void MappedFile::release(std::string_view part) const {
  const size_t offset = reinterpret_cast<uintptr_t>(part.data()) - reinterpret_cast<uintptr_t>(bytes_.data());
  if (!mapped_ || offset > bytes_.size() || part.size() > bytes_.size() - offset) return;
  const size_t into_page = offset % static_cast<size_t>(::sysconf(_SC_PAGESIZE));
  ::madvise(const_cast<char*>(part.data()) - into_page, part.size() + into_page, MADV_DONTNEED);
}

}  // namespace sw
