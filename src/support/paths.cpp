#include "support/paths.h"

#include <sys/stat.h>
#include <unistd.h>

namespace sw {

namespace fs = std::filesystem;

bool is_standard_output(const std::string& path) {
  struct stat file{};
  struct stat output{};
  return ::stat(path.c_str(), &file) == 0 && ::fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == file.st_dev &&
         output.st_ino == file.st_ino;
}

bool is_stream(const std::string& path) {
  std::error_code ignored;
  if (fs::is_other(path, ignored) || is_standard_output(path)) return true;
  if (!fs::is_symlink(path, ignored)) return false;
  // `/dev/stderr` and `/dev/fd/3` are links to whatever is open, which may be a plain file.
  const std::string folder = fs::canonical(folder_of(path), ignored);
  return folder == "/dev" || folder.starts_with("/proc/");
}

bool is_null_device(const std::string& path) {
  std::error_code ignored;
  return fs::canonical(path, ignored) == "/dev/null";
}

bool is_taken(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  if (fs::equivalent(a, b, ignored)) return true;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(a, ignored), ignored);
  return !resolved.empty() && resolved == fs::weakly_canonical(fs::absolute(b, ignored), ignored);
}

fs::path folder_of(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

bool climbs_out(const fs::path& relative) {
  const fs::path normal = relative.lexically_normal();
  return normal.empty() || normal.is_absolute() || *normal.begin() == "..";
}

bool lies_beside(const fs::path& file, const fs::path& anchor) {
  std::error_code ignored;
  const fs::path real = fs::canonical(file, ignored);
  return !climbs_out(real.lexically_relative(fs::canonical(folder_of(anchor), ignored))) ||
         !climbs_out(real.lexically_relative(fs::canonical(anchor, ignored).parent_path()));
}

}  // namespace sw
