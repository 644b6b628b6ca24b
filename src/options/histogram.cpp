#include "options/histogram.h"

#include <algorithm>
#include <map>
#include <utility>

#include "graph/value_names.h"
#include "options/csv.h"
#include "support/error.h"
#include "support/hash_map.h"
#include "support/letter_case.h"
#include "support/mapped_file.h"

namespace sw {
namespace {

constexpr size_t kMostLinesAboveHeader = 100;
constexpr size_t kMostSizeColumns = 8;
constexpr size_t kMostDistinctRequests = 4'000'000;
constexpr int64_t kMostRequests = 1'000'000'000'000'000;
constexpr size_t kLongestQuotedCell = 40;

/// `Sequence Length` is `sequence_length`.
std::string as_column_name(std::string_view text) {
  std::string name = lower_case(text);
  std::ranges::replace_if(name, [](char c) { return c == ' ' || c == '-'; }, '_');
  return name;
}

struct CsvHeader {
  char separator = ',';
  std::vector<std::string> cells;
  std::multimap<SymbolId, size_t> sizes;  ///< The column of each symbol.
  std::vector<size_t> counts;
  std::vector<size_t> others;

  /// Of the readings of one line, the best has the most columns that mean something, and then the most columns.
  std::pair<size_t, size_t> merit() const { return {sizes.size() + counts.size(), cells.size()}; }
};

struct RequestKey {
  SmallVector<int64_t> sizes;

  bool operator==(const RequestKey&) const = default;
  size_t hash() const {
    size_t seed = 0;
    for (const int64_t size : sizes) seed = hash_mix(seed, static_cast<size_t>(size));
    return seed;
  }
};

class HistogramReader {
 public:
  HistogramReader(const std::string& path, const Facts& facts)
      : path_(path), facts_(facts), file_(path, Holding::Copy), records_(file_.bytes()) {}

  Requests read() {
    if (file_.bytes().find('\0') != std::string_view::npos)
      throw InputError(format("{} is not CSV in UTF-8: save it in that form", quote(path_)));
    find_header();
    for (const auto& [symbol, column] : header_.sizes) requests_.symbols.push_back(symbol);
    while (const std::optional<std::string_view> record = records_.next()) read_row(*record);
    if (requests_.distinct() == 0) throw InputError(format("{} has no request", quote(path_)));
    for (const size_t column : header_.others) requests_.ignored_columns.push_back(header_.cells[column]);
    refuse_unnamed_counts();
    return std::move(requests_);
  }

 private:
  [[noreturn]] void fail(std::string_view why) const {
    throw InputError(format("{}, line {}: {}", quote(path_), records_.line(), why));
  }

  /// A name in another letter case will do, if it fits only one symbol.
  SymbolId symbol_named(std::string_view cell) const {
    const std::string wanted = as_column_name(cell);
    std::vector<SymbolId> alike;
    for (const InputSymbol& input : facts_.inputs) {
      const std::string& name = facts_.scope.symbol(input.symbol).name;
      if (name == cell) return input.symbol;
      if (as_column_name(name) == wanted || (!input.original.empty() && as_column_name(input.original) == wanted))
        alike.push_back(input.symbol);
    }
    if (alike.size() > 1) fail(format("the column {} fits several symbols: spell it as the model does", quote(cell)));
    return alike.empty() ? SymbolId() : alike[0];
  }

  CsvHeader as_header(std::string_view record) const {
    CsvHeader best;
    for (const char separator : kCsvSeparators) {
      CsvHeader header{separator};
      split_record(record, separator, header.cells);
      for (size_t column = 0; column < header.cells.size(); ++column) {
        const std::string& cell = header.cells[column];
        if (const SymbolId symbol = symbol_named(cell))
          header.sizes.emplace(symbol, column);
        else if (!cell.empty())
          (as_column_name(cell) == "count" ? header.counts : header.others).push_back(column);
      }
      if (header.merit() > best.merit()) best = std::move(header);
    }
    return best;
  }

  /// The first line that names a symbol. What lies above it is a title.
  void find_header() {
    for (size_t skipped = 0; header_.sizes.empty(); ++skipped) {
      const std::optional<std::string_view> record = records_.next();
      if (!record || skipped > kMostLinesAboveHeader) {
        std::vector<std::string> names;
        for (const InputSymbol& input : facts_.inputs) names.push_back(facts_.scope.symbol(input.symbol).name);
        if (names.empty()) throw InputError("the model's sizes are fixed, so there are no gears to choose");
        throw InputError(format("{} has no header with a column for a symbol; the symbols are {}", quote(path_),
                                some_of(names, kMostSizeColumns)));
      }
      header_ = as_header(*record);
    }
    for (const auto& [symbol, column] : header_.sizes)
      if (header_.sizes.count(symbol) > 1) fail(format("there are two columns {}", quote(header_.cells[column])));
    if (header_.counts.size() > 1) fail("there are two columns 'count'");
    if (header_.sizes.size() > kMostSizeColumns)
      fail(format("gears can be chosen for at most {} symbols", kMostSizeColumns));
  }

  int64_t number_in(size_t column) const {
    const std::string_view cell = column < cells_.size() ? cells_[column] : std::string_view();
    const std::optional<int64_t> number = whole_number(cell, header_.separator);
    if (number >= 0) return *number;
    if (cell.empty()) fail(format("the cell under {} is empty", quote(header_.cells[column])));
    fail(format("{} under {} must be a whole number from 0 up, in plain digits",
                quote(cell.substr(0, kLongestQuotedCell)), quote(header_.cells[column])));
  }

  /// An empty row, a comment, the header again where logs were joined, or a spreadsheet's line of totals. `#N/A` is
  /// none.
  bool is_no_request() const {
    if (cells_.empty() || cells_[0].starts_with("# ") || cells_ == header_.cells) return true;
    return cells_[0].size() == std::string_view("total").size() && lower_case(cells_[0]) == "total";
  }

  void read_row(std::string_view record) {
    split_record(record, header_.separator, cells_);
    if (is_no_request()) return;
    if (cells_.size() > header_.cells.size()) fail("there are more cells than the header has");
    RequestKey key;
    for (const auto& [symbol, column] : header_.sizes) key.sizes.push_back(number_in(column));
    const int64_t count = header_.counts.empty() ? 1 : number_in(header_.counts[0]);
    if (count == 0) return;
    if (count > kMostRequests - total_) fail(format("there are more than {} requests", kMostRequests));
    if (total_ == 0) first_row_ = cells_;
    total_ += count;

    const auto [place, is_new] = places_.try_emplace(key, requests_.distinct());
    if (is_new) {
      if (requests_.distinct() == kMostDistinctRequests)
        fail(format("there are more than {} distinct requests", kMostDistinctRequests));
      requests_.sizes.insert(requests_.sizes.end(), key.sizes.begin(), key.sizes.end());
      requests_.counts.push_back(0);
      requests_.lines.push_back(records_.line());
    }
    requests_.counts[place->second] += count;
  }

  /// In a table that lists each size once, another column of numbers may well say how often it came.
  void refuse_unnamed_counts() const {
    if (!header_.counts.empty() || std::cmp_not_equal(total_, requests_.distinct()) || total_ == 1) return;
    for (const size_t column : header_.others)
      if (column < first_row_.size() && whole_number(first_row_[column], header_.separator))
        throw InputError(
            format("{}: the column {} is no symbol. Name it 'count' if it counts requests, or else remove it",
                   quote(path_), quote(header_.cells[column])));
  }

  const std::string& path_;
  const Facts& facts_;
  MappedFile file_;
  CsvRecords records_;
  CsvHeader header_;
  std::vector<std::string> cells_;
  std::vector<std::string> first_row_;
  HashMap<RequestKey, size_t> places_;
  Requests requests_;
  int64_t total_ = 0;
};

}  // namespace

Requests read_histogram(const std::string& path, const Facts& facts) { return HistogramReader(path, facts).read(); }

}  // namespace sw
