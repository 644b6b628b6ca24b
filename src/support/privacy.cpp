#include "support/privacy.h"

#include <sys/stat.h>

namespace sw {

Privacy Privacy::of(const std::string& path) {
  struct stat file{};
  if (::stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode) || (file.st_mode & S_IROTH) != 0) return {};
  return {(file.st_mode & S_IRGRP) != 0 ? Readers::Group : Readers::Owner, file.st_gid};
}

void Privacy::narrow(const Privacy& other) {
  if (is_kept_by(other))
    *this = other;
  else if (!other.is_kept_by(*this))
    readers = Readers::Owner;
}

bool Privacy::is_kept_by(const Privacy& other) const {
  if (readers == Readers::Group && other.readers == Readers::Group) return group == other.group;
  return other.readers <= readers;
}

}  // namespace sw
