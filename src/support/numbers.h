// Text to numbers.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace sw {

/// Absent unless all of `text` is one number that `T` holds. An integer may have a `base`.
template <class T, class... Base>
std::optional<T> to_number(std::string_view text, Base... base) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

}  // namespace sw
