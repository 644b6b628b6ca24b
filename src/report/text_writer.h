// Text for a person: headed paragraphs and aligned tables. Callers pass a model's names through `printable`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "shapewright/report.h"

namespace sw {

enum class Ink : uint8_t { Bold, Faint, Red, Yellow, Green };

using Row = std::vector<std::string>;

class TextWriter {
 public:
  explicit TextWriter(const shapewright::TextStyle& style) : style_(style) {}

  /// Whether the user asked for lists in full.
  bool lists_all() const { return style_.all; }
  std::string paint(Ink ink, std::string_view text) const;

  /// Leaves a blank line, unless nothing precedes it.
  void paragraph();
  void heading(std::string_view title);
  void line(std::string_view text);
  /// Indented, in columns.
  void table(const std::vector<Row>& rows);
  /// The first `most` rows and a count of the others, unless lists are wanted in full.
  void table(std::vector<Row> rows, size_t most);

  std::string take() { return std::move(text_); }

 private:
  shapewright::TextStyle style_;
  std::string text_;
};

/// `1 tensor`, `1,204 tensors`
std::string counted(int64_t count, std::string_view noun);
/// `1,204`
std::string grouped(int64_t number);

}  // namespace sw
