// A file's bytes, read on demand: pages that nobody looks at cost neither time nor memory.
#pragma once

#include <string>
#include <string_view>

namespace sw {

class MappedFile {
 public:
  /// Throws an InputError that names the file and the cause. A pipe is read to its end.
  explicit MappedFile(const std::string& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }
  /// Gives back the memory behind `part`, which stays readable. Does nothing for bytes from elsewhere.
  void release(std::string_view part) const;

 private:
  std::string_view bytes_;
  std::string piped_;
  bool mapped_ = false;
};

}  // namespace sw
