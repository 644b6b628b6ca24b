// Reading protobuf messages as views. A field is known by its number and wire type together, so one
// of an unexpected type is simply an unknown field. Malformed bytes throw protozero's exceptions.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <protozero/pbf_reader.hpp>
#include <string_view>

namespace sw::wire {

/// A field's number and wire type, as they are encoded.
using Key = uint32_t;

constexpr Key varint(uint32_t number) { return number << 3U; }
constexpr Key fixed64(uint32_t number) { return number << 3U | 1U; }
constexpr Key bytes(uint32_t number) { return number << 3U | 2U; }
constexpr Key fixed32(uint32_t number) { return number << 3U | 5U; }
/// The other encoding of a repeated number.
constexpr Key packed(Key key) { return bytes(key >> 3U); }

/// The fields of an entry of a map, and of ONNX's pairs of strings.
inline constexpr Key kEntryKey = bytes(1);
inline constexpr Key kEntryValue = bytes(2);

struct Field {
  Key key = 0;
  int64_t integer = 0;     ///< Of a varint.
  std::string_view data;   ///< The value's bytes, without key and length.
  std::string_view whole;  ///< With them.

  bool is_delimited() const { return key == packed(key); }
};

/// The message must not be empty.
Field first_field(std::string_view message);

/// The fields of a message, for range-based loops.
class Fields {
 public:
  [[gnu::always_inline]] explicit Fields(std::string_view message)
      : at_(message.data()), end_(message.data() + message.size()) {
    ++*this;
  }

  Fields begin() const { return *this; }
  std::default_sentinel_t end() const { return {}; }
  bool operator==(std::default_sentinel_t) const { return key_ == 0; }
  Field operator*() const { return {key_, integer_, {data_, at_}, {start_, at_}}; }

  [[gnu::always_inline]] void operator++() {
    start_ = at_;
    key_ = 0;
    if (at_ == end_ || take_short_text()) return;
    const Field field = first_field({at_, end_});
    key_ = field.key;
    integer_ = field.integer;
    data_ = field.data.data();
    at_ += field.whole.size();
  }

 private:
  /// Most of a model is names and nodes, whose key has one byte and whose length has one or two.
  [[gnu::always_inline]] bool take_short_text() {
    constexpr uint32_t kMore = 0x80;
    constexpr uint32_t kWireType = 7;
    const auto byte = [&](size_t at) -> uint32_t { return static_cast<uint8_t>(at_[at]); };
    if (end_ - at_ < 3 || (byte(0) & (kMore | kWireType)) != bytes(0) || byte(0) == bytes(0)) return false;
    const char* data = at_ + 2;
    std::ptrdiff_t length = byte(1);
    if (length >= kMore) {
      if (byte(2) >= kMore) return false;
      length += (std::ptrdiff_t{byte(2)} - 1) * kMore;
      ++data;
    }
    if (length > end_ - data) return false;
    key_ = byte(0);
    integer_ = 0;
    data_ = data;
    at_ = data + length;
    return true;
  }

  const char* at_;  ///< The end of the field in hand.
  const char* end_;
  const char* start_ = at_;
  const char* data_ = at_;
  Key key_ = 0;
  int64_t integer_ = 0;
};

/// For a walk over many short fields, of which `rest` are left. Each length leads to the next, so the processor cannot
/// tell by itself what to fetch.
[[gnu::always_inline]] inline void fetch_ahead(std::string_view rest) {
  constexpr size_t kLine = 64;
  constexpr size_t kAhead = 32 * kLine;
  if (rest.size() <= kAhead + 3 * kLine) return;
  __builtin_prefetch(&rest[kAhead]);
  __builtin_prefetch(&rest[kAhead + kLine]);
  __builtin_prefetch(&rest[kAhead + 2 * kLine]);
  __builtin_prefetch(&rest[kAhead + 3 * kLine]);
}

/// The last field with this key, as protobuf has it; one whose key is 0 if there is none.
inline Field find(std::string_view message, Key key) {
  Field found;
  for (const Field& field : Fields(message))
    if (field.key == key) found = field;
  return found;
}

/// Calls `visit` with each number of a repeated varint field, packed or not.
template <class Visit>
void for_each_integer(const Field& field, const Visit& visit) {
  const char* end = field.data.data() + field.data.size();
  for (const char* at = field.data.data(); at != end;) visit(static_cast<int64_t>(protozero::decode_varint(&at, end)));
}

template <class Vector>
void append_integers(const Field& field, Vector& integers) {
  for_each_integer(field, [&](int64_t integer) { integers.push_back(integer); });
}

/// `bytes` holds at least four.
inline float to_float(std::string_view bytes) {
  float value = 0;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

template <class Vector>
void append_floats(const Field& field, Vector& floats) {
  if (field.data.size() % sizeof(float) != 0) throw protozero::invalid_length_exception();
  for (size_t at = 0; at < field.data.size(); at += sizeof(float)) floats.push_back(to_float(field.data.substr(at)));
}

}  // namespace sw::wire
