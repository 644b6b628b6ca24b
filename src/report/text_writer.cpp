#include "report/text_writer.h"

#include <algorithm>
#include <array>

#include "support/text.h"

namespace sw {
namespace {

/// One long cell should not push a whole column off the screen.
constexpr size_t kWidestColumn = 56;

size_t width_of(std::string_view cell) {
  return std::ranges::count_if(cell, [](unsigned char byte) { return (byte & 0xC0U) != 0x80; });
}

}  // namespace

std::string TextWriter::paint(Ink ink, std::string_view text) const {
  constexpr std::array kCodes = {"1", "2", "1;31", "1;33", "1;32"};
  return style_.colour ? format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<size_t>(ink)), text) : std::string(text);
}

void TextWriter::paragraph() {
  if (!text_.empty() && !text_.ends_with("\n\n")) text_ += '\n';
}

void TextWriter::heading(std::string_view title) {
  paragraph();
  line(paint(Ink::Bold, title));
}

void TextWriter::line(std::string_view text) {
  text_ += text;
  text_ += '\n';
}

void TextWriter::table(const std::vector<Row>& rows) {
  std::vector<size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column + 1 < row.size(); ++column)
      if (const size_t width = width_of(row[column]); width <= kWidestColumn)
        widths[column] = std::max(widths[column], width);
  }
  for (const Row& row : rows) {
    std::string text;
    for (size_t column = 0; column < row.size(); ++column) {
      if (widths[column] == 0 && row[column].empty()) continue;
      text.append("  ").append(row[column]);
      text.append(widths[column] - std::min(widths[column], width_of(row[column])), ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    line(text);
  }
}

void TextWriter::table(std::vector<Row> rows, size_t most) {
  const size_t left_out = style_.all || rows.size() <= most + 1 ? 0 : rows.size() - most;
  rows.resize(rows.size() - left_out);
  table(rows);
  if (left_out > 0)
    line(paint(Ink::Faint, format("  and {} more (--all lists them)", grouped(static_cast<int64_t>(left_out)))));
}

std::string grouped(int64_t number) {
  std::string digits = std::to_string(number);
  const size_t sign = number < 0 ? 1 : 0;
  for (size_t end = digits.size(); end > sign + 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string counted(int64_t count, std::string_view noun) {
  return format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

}  // namespace sw
