// The pieces that users' sizes are spelt from, with the spaces and trailing separators that people type.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sw {

std::string_view trim(std::string_view text);
/// `text` trimmed, and without `open` and `close` if it has both around it.
std::string_view unwrap(std::string_view text, char open, char close);
/// The trimmed pieces between separators that are outside brackets. A last empty piece is dropped.
std::vector<std::string> split_list(std::string_view text, char separator);

/// Absent unless all of `text` is a decimal integer that fits.
std::optional<int64_t> to_integer(std::string_view text);

/// The ends of `low..high` or `low~high`. An open end is empty.
struct RangeEnds {
  std::string_view low;
  std::string_view high;
};
std::optional<RangeEnds> to_range(std::string_view text);

}  // namespace sw
