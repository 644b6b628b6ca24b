#include "support/spelling.h"

#include "support/numbers.h"

namespace sw {

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpaces);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpaces) - first + 1);
}

std::string_view unwrap(std::string_view text, char open, char close) {
  text = trim(text);
  const bool wrapped = text.size() >= 2 && text.front() == open && text.find(close, 1) == text.size() - 1;
  return wrapped ? trim(text.substr(1, text.size() - 2)) : text;
}

std::vector<std::string> split_list(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  size_t start = 0;
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '(' || text[i] == '[') ++depth;
    if (text[i] == ')' || text[i] == ']') --depth;
    if (text[i] != separator || depth > 0) continue;
    pieces.emplace_back(trim(text.substr(start, i - start)));
    start = i + 1;
  }
  if (const std::string_view last = trim(text.substr(start)); !last.empty()) pieces.emplace_back(last);
  return pieces;
}

std::optional<int64_t> to_integer(std::string_view text) { return to_number<int64_t>(trim(text)); }

std::optional<RangeEnds> to_range(std::string_view text) {
  for (const std::string_view mark : {"..", "~"})
    if (const size_t at = text.find(mark); at != std::string_view::npos)
      return RangeEnds{trim(text.substr(0, at)), trim(text.substr(at + mark.size()))};
  return std::nullopt;
}

}  // namespace sw
