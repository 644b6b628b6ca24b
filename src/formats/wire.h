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

/// The fields of a message, for range-based loops.
class Fields {
 public:
  explicit Fields(std::string_view message) : reader_(message.data(), message.size()) { ++*this; }

  Fields begin() const { return *this; }
  std::default_sentinel_t end() const { return {}; }
  bool operator==(std::default_sentinel_t) const { return field_.key == 0; }
  const Field& operator*() const { return field_; }

  [[gnu::always_inline, gnu::flatten]] void operator++() {
    const char* start = position();
    field_.key = reader_.next() ? reader_.tag_and_type() : 0;
    if (field_.key == 0) return;
    const char* value = position();
    switch (reader_.wire_type()) {
      case protozero::pbf_wire_type::varint: field_.integer = reader_.get_int64(); break;
      case protozero::pbf_wire_type::length_delimited: value = reader_.get_view().data(); break;
      default: reader_.skip();
    }
    field_.data = {value, position()};
    field_.whole = {start, position()};
  }

 private:
  const char* position() const { return reader_.data().data(); }

  protozero::pbf_reader reader_;
  Field field_;
};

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
