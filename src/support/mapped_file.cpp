#include "support/mapped_file.h"

#include <array>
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

void check_copied_size(size_t size) {
  if (size > kMaxCopiedBytes) throw std::system_error(std::make_error_code(std::errc::file_too_large));
}

std::string read_to_end(const os::File& file, size_t expected_size) {
  check_copied_size(expected_size);
  std::string bytes;
  bytes.reserve(expected_size);
  std::array<char, 65536> block;
  while (const size_t count = file.read(block)) {
    bytes.append(block.data(), count);
    check_copied_size(bytes.size());
  }
  return bytes;
}

}  // namespace

MappedFile::MappedFile(const std::string& path, Holding holding) try {
  os::File file = os::File::to_read(path);
  const os::FileStatus status = file.status();
  const size_t size = status.is_plain() ? status.size : 0;
  if (size == 0 || holding == Holding::Copy) {
    copy_ = read_to_end(file, size);
    bytes_ = copy_;
    return;
  }
  bytes_ = mapping_.emplace(file, size).bytes();
  if (size >= kLargeFileBytes) large_file_ = std::move(file);
} catch (const std::system_error& error) {
  throw InputError(format("cannot read {}: {}", quote(path), error.code().message()));
}

std::optional<size_t> MappedFile::offset_of(std::string_view part) const {
  const size_t offset = reinterpret_cast<uintptr_t>(part.data()) - reinterpret_cast<uintptr_t>(bytes_.data());
  const bool inside = mapping_ && offset <= bytes_.size() && part.size() <= bytes_.size() - offset;
  return inside ? std::optional(offset) : std::nullopt;
}

void MappedFile::load(std::string_view part) const {
  if (const std::optional<size_t> offset = offset_of(part)) mapping_->load(*offset, part.size());
}

std::string MappedFile::peek(std::string_view part) const {
  const std::optional<size_t> offset = large_file_ ? offset_of(part) : std::nullopt;
  std::string copy(part.size(), '\0');
  if (!offset || !large_file_.read_at(*offset, copy)) copy = part;
  return copy;
}

void MappedFile::release(std::string_view part) const {
  if (const std::optional<size_t> offset = offset_of(part)) mapping_->release(*offset, part.size());
}

}  // namespace sw
