#include "formats/litert/appended_zip.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>
#include <string>

#include "support/error.h"

namespace sw::litert {
namespace {

// An archive is its members, a directory with an entry for each, and an end record. These are places in the last two.
constexpr std::string_view kZipEnd = "PK\5\6";
constexpr size_t kDirectorySizeAt = 12;
constexpr size_t kDirectoryOffsetAt = 16;
constexpr size_t kCommentSizeAt = 20;
constexpr size_t kZipEndBytes = 22;
constexpr std::string_view kZipEntry = "PK\1\2";
constexpr size_t kTextSizesAt = 28;  // Of a name, an extra field and a comment, which follow the entry.
constexpr size_t kMemberOffsetAt = 42;
constexpr size_t kZipEntryBytes = 46;

template <class T>
size_t number_at(std::string_view bytes, size_t at) {
  T number = 0;
  std::memcpy(&number, bytes.data() + at, sizeof(T));
  return number;
}

void expect_movable(bool is_movable) {
  if (!is_movable)
    throw JobError("nothing was written: the zip archive at the end of the model is damaged, or would need Zip64");
}

std::optional<size_t> find_zip_end(std::string_view file) {
  for (size_t comment = 0; comment <= std::numeric_limits<uint16_t>::max(); ++comment) {
    if (file.size() < kZipEndBytes + comment) break;
    const size_t at = file.size() - kZipEndBytes - comment;
    if (file.substr(at).starts_with(kZipEnd) && number_at<uint16_t>(file, at + kCommentSizeAt) <= comment) return at;
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string_view> moved_zip(std::string_view file, size_t new_start, Storage& storage) {
  const std::optional<size_t> end = find_zip_end(file);
  if (!end) return {};
  const size_t directory_size = number_at<uint32_t>(file, *end + kDirectorySizeAt);
  const size_t stated_directory = number_at<uint32_t>(file, *end + kDirectoryOffsetAt);
  // Four bytes of weights can look like an end record.
  if (directory_size + stated_directory > *end) return {};
  const size_t directory = *end - directory_size;
  std::string index(file.substr(directory));

  std::vector<size_t> offsets{directory_size + kDirectoryOffsetAt};
  size_t first = stated_directory;
  for (size_t at = 0; at < directory_size;) {
    expect_movable(at + kZipEntryBytes <= directory_size && std::string_view(index).substr(at).starts_with(kZipEntry));
    offsets.push_back(at + kMemberOffsetAt);
    first = std::min(first, number_at<uint32_t>(index, offsets.back()));
    const auto text_size = [&](size_t i) {
      return number_at<uint16_t>(index, at + kTextSizesAt + i * sizeof(uint16_t));
    };
    at += kZipEntryBytes + text_size(0) + text_size(1) + text_size(2);
  }
  for (const size_t at : offsets) {
    const size_t moved = number_at<uint32_t>(index, at) - first + new_start;
    expect_movable(moved < std::numeric_limits<uint32_t>::max());
    std::memcpy(index.data() + at, &moved, sizeof(uint32_t));
  }
  // An archive that was only concatenated counts from its own start, so the members are found from the directory.
  const size_t members = stated_directory - first;
  return {file.substr(directory - members, members), storage.keep(std::move(index))};
}

}  // namespace sw::litert
