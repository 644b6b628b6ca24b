#include "support/shell.h"

#include <algorithm>
#include <cctype>
#include <string_view>

namespace sw {

std::string shell_word(const std::string& text) {
  const auto is_safe = [](unsigned char c) {
    return std::isalnum(c) || std::string_view("_-.,:/=").find(c) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, is_safe)) return text;
  if (text.find_first_of("\"$`\\!") == std::string::npos) return '"' + text + '"';
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

}  // namespace sw
