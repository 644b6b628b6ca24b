// Amounts of memory as people write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sw {

/// `512 B`, `1.50 MiB`, or `unbounded`.
std::string byte_size(std::optional<int64_t> bytes);

/// `2GiB`, `1.5 GB`, `512m` or `4096`. `KB` is 1000 bytes; `KiB` and `K` are 1024. Absent for anything else.
std::optional<int64_t> parse_byte_size(std::string_view text);

}  // namespace sw
