// Writes JSON as it goes, with no tree in between. It places the commas; the caller pairs begins with ends.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "symbolic/bounds.h"

namespace sw {

/// `text` in quotes. Bytes that are not UTF-8 become lone surrogates, as in Python's `surrogateescape`.
void append_json_string(std::string& out, std::string_view text);

class JsonWriter {
 public:
  /// Takes the text piece by piece.
  using Sink = std::function<void(std::string_view)>;

  /// Each member of the outer `broken_levels` containers gets a line of its own.
  explicit JsonWriter(Sink sink, int broken_levels = 2) : sink_(std::move(sink)), broken_levels_(broken_levels) {}

  void begin_object() { open('{'); }
  void end_object() { close('}'); }
  void begin_array() { open('['); }
  void end_array() { close(']'); }
  JsonWriter& key(std::string_view name);

  void string(std::string_view text);
  void integer(std::optional<int64_t> value);
  /// Null unless it is finite.
  void real(double value);
  void boolean(bool value) { raw(value ? "true" : "false"); }
  void null() { raw("null"); }
  /// `[low, high]`, with null for an open end.
  void range(const Bounds& bounds);
  /// A value that is JSON already.
  void raw(std::string_view json);

  template <class Range, class Write>
  void array(const Range& items, const Write& write) {
    begin_array();
    for (const auto& item : items) write(item);
    end_array();
  }
  template <class Range>
  void strings(const Range& items) {
    array(items, [&](std::string_view item) { string(item); });
  }

  /// Ends the line, and hands the sink what is left.
  void finish();

 private:
  void open(char bracket);
  void close(char bracket);
  void separate();
  void break_line();

  Sink sink_;
  std::string buffer_;
  int broken_levels_;
  int depth_ = 0;
  bool is_first_ = true;
  bool follows_key_ = false;
};

}  // namespace sw
