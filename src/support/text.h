// Formatting. Only {fmt}'s light header is included here; its engine is compiled once, in text.cpp.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace sw {

std::string format_erased(fmt::string_view pattern, fmt::format_args args);

template <class... Args>
std::string format(fmt::format_string<const Args&...> pattern, const Args&... args) {
  return format_erased(pattern, fmt::make_format_args(args...));
}

/// `name` with control characters and invalid UTF-8 escaped, so that a terminal shows it as text.
std::string printable(std::string_view name);

/// `'name'`, printable.
std::string quote(std::string_view name);

template <class Range, class Show>
std::string join(const Range& items, std::string_view separator, const Show& show) {
  std::string text;
  bool first = true;
  for (const auto& item : items) {
    if (!first) text += separator;
    text += show(item);
    first = false;
  }
  return text;
}

template <class Range>
std::string join(const Range& items, std::string_view separator) {
  return join(items, separator, [](const auto& item) { return format("{}", item); });
}

/// A base for the formatter of any type that has a `to_string`.
struct ToStringFormatter {
  static constexpr auto parse(fmt::format_parse_context& context) { return context.begin(); }

  template <class T>
  auto format(const T& value, fmt::format_context& context) const {
    auto out = context.out();
    for (const char c : to_string(value)) *out++ = c;
    return out;
  }
};

}  // namespace sw
