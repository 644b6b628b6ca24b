// A file's bytes, read on demand: pages that nobody looks at cost neither time nor memory.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/system/file.h"

namespace sw {

/// A mapping shows later changes to its file, and reading past a new end is a bus error. A copy is safe from both.
enum class Holding : bool { Mapping, Copy };

class MappedFile {
 public:
  /// Throws an InputError that names the file and the cause. A pipe is read to its end.
  explicit MappedFile(const std::string& path, Holding holding = Holding::Mapping);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;

  std::string_view bytes() const { return bytes_; }
  /// Brings in the pages of `part` at once, which is quicker than as they are read. Does nothing for bytes from
  /// elsewhere.
  void load(std::string_view part) const;
  /// A copy of `part`. In a large file it is read without bringing its pages and their neighbours into memory.
  std::string peek(std::string_view part) const;
  /// Gives back the memory behind `part`, which stays readable. Does nothing for bytes from elsewhere.
  void release(std::string_view part) const;

 private:
  /// Where `part` starts in the file, if it lies in the mapping.
  std::optional<size_t> offset_of(std::string_view part) const;

  os::File large_file_;
  std::optional<os::Mapping> mapping_;
  std::string_view bytes_;
  std::string copy_;
};

}  // namespace sw
