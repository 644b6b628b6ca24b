// The records of a CSV file as spreadsheets save it, and the whole numbers in their cells.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sw {

/// The separators that people use.
inline constexpr std::string_view kCsvSeparators = ",;\t|";

class CsvRecords {
 public:
  explicit CsvRecords(std::string_view text);

  /// The next line, with those that a quoted cell continues on. Absent at the end.
  std::optional<std::string_view> next();
  /// On which the last record began, from 1.
  size_t line() const { return line_; }

 private:
  std::string_view rest_;
  size_t line_ = 0;
  size_t next_line_ = 1;
};

/// Replaces `cells` by those of a record, trimmed and unquoted, without the empty ones at its end.
void split_record(std::string_view record, char separator, std::vector<std::string>& cells);

/// `1024`, `1024.0`, `1.024E+03`, `1 024` or, where commas part the cells, a quoted `1,024`. Absent for anything else,
/// such as `1.024`, whose meaning depends on the country.
std::optional<int64_t> whole_number(std::string_view cell, char separator);

}  // namespace sw
