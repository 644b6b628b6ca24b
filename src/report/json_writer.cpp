#include "report/json_writer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "support/text.h"

namespace sw {
namespace {

constexpr size_t kFlushAt = size_t{1} << 16U;

bool is_plain(unsigned char c) { return c >= 0x20 && c < 0x7F && c != '"' && c != '\\'; }

/// The length of the well-formed UTF-8 sequence of two or more bytes that starts `text`, or 0 (RFC 3629, section 4).
size_t sequence_length(std::string_view text) {
  const auto byte = [&](size_t i) { return static_cast<unsigned char>(text[i]); };
  const unsigned char lead = byte(0);
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (text.size() < length) return 0;
  const unsigned char least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  const unsigned char most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  if (byte(1) < least || byte(1) > most) return 0;
  for (size_t i = 2; i < length; ++i)
    if (byte(i) < 0x80 || byte(i) > 0xBF) return 0;
  return length;
}

/// Appends the character that starts `text`, and returns how many bytes it took.
size_t append_special(std::string& out, std::string_view text) {
  if (const size_t length = sequence_length(text); length > 0) {
    out += text.substr(0, length);
    return length;
  }
  const auto c = static_cast<unsigned char>(text[0]);
  if (c == '"' || c == '\\')
    out += {'\\', text[0]};
  else
    out += format("\\u{:04x}", c < 0x80 ? c : 0xDC00 + c);
  return 1;
}

template <class Number>
void write_number(JsonWriter& json, Number value) {
  std::array<char, 32> digits{};
  json.raw({digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr});
}

}  // namespace

void append_json_string(std::string& out, std::string_view text) {
  out += '"';
  while (!text.empty()) {
    const size_t plain = std::find_if_not(text.begin(), text.end(), [](char c) { return is_plain(c); }) - text.begin();
    out += text.substr(0, plain);
    text.remove_prefix(plain);
    if (!text.empty()) text.remove_prefix(append_special(out, text));
  }
  out += '"';
}

JsonWriter& JsonWriter::key(std::string_view name) {
  string(name);
  buffer_ += ": ";
  follows_key_ = true;
  return *this;
}

void JsonWriter::string(std::string_view text) {
  separate();
  append_json_string(buffer_, text);
}

void JsonWriter::integer(std::optional<int64_t> value) { value ? write_number(*this, *value) : null(); }

void JsonWriter::real(double value) { std::isfinite(value) ? write_number(*this, value) : null(); }

void JsonWriter::range(const Bounds& bounds) {
  begin_array();
  integer(bounds.low());
  integer(bounds.high());
  end_array();
}

void JsonWriter::raw(std::string_view json) {
  separate();
  buffer_ += json;
}

void JsonWriter::finish() {
  buffer_ += '\n';
  sink_(buffer_);
  buffer_.clear();
}

void JsonWriter::open(char bracket) {
  separate();
  buffer_ += bracket;
  ++depth_;
  is_first_ = true;
}

void JsonWriter::close(char bracket) {
  --depth_;
  if (!is_first_ && depth_ < broken_levels_) break_line();
  buffer_ += bracket;
  is_first_ = false;
  if (buffer_.size() < kFlushAt) return;
  sink_(buffer_);
  buffer_.clear();
}

void JsonWriter::separate() {
  if (follows_key_) {
    follows_key_ = false;
    return;
  }
  if (!is_first_) buffer_ += ',';
  if (depth_ > 0 && depth_ <= broken_levels_)
    break_line();
  else if (!is_first_)
    buffer_ += ' ';
  is_first_ = false;
}

void JsonWriter::break_line() {
  buffer_ += '\n';
  buffer_.append(2 * static_cast<size_t>(depth_), ' ');
}

}  // namespace sw
