// Who may read a file. What is made from several files may be read only by those who may read them all.
#pragma once

#include <cstdint>
#include <string>

namespace sw {

struct Privacy {
  enum class Readers : uint8_t { Owner, Group, Anyone };

  Readers readers = Readers::Anyone;
  uint32_t group = 0;  ///< Which one, for `Readers::Group`.

  /// Anyone, for what is no plain file.
  static Privacy of(const std::string& path);

  /// Leaves the readers that both admit.
  void narrow(const Privacy& other);
  /// Whether `other` admits no reader that this does not.
  bool is_kept_by(const Privacy& other) const;
  bool operator==(const Privacy&) const = default;
};

}  // namespace sw
