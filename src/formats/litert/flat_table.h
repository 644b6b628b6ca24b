// A FlatBuffer's tables as views. The library's verifier passes each table, field and vector just before it is read, so
// weights are never touched, and damage is an InputError.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <vector>

namespace flatbuffers {
class Table;
}  // namespace flatbuffers

namespace sw::litert {

/// A field's number within its table.
using Slot = uint16_t;

class FlatFile;

/// An absent table has no fields, so that each reads as its default.
class FlatTable {
 public:
  FlatTable() = default;

  explicit operator bool() const { return table_ != nullptr; }
  bool has(Slot slot) const;
  /// Whether it has a field from `first` on, as a newer schema's table may.
  bool has_any_from(Slot first) const;

  template <class T>
  T scalar(Slot slot, T fallback = {}) const {
    if (has(slot)) std::memcpy(&fallback, field(slot, sizeof(T)), sizeof(T));
    return fallback;
  }
  /// The bytes of a string, or of a vector whose elements are `width` bytes wide.
  std::string_view bytes(Slot slot, size_t width = 1) const;
  /// The same for a vector of bytes that nobody will read through, however many tables share it.
  std::string_view blob(Slot slot) const;
  template <class Stored, class T = Stored>
  std::vector<T> numbers(Slot slot) const {
    const std::string_view stored = bytes(slot, sizeof(Stored));
    std::vector<T> all;
    all.reserve(stored.size() / sizeof(Stored));
    for (size_t at = 0; at < stored.size(); at += sizeof(Stored)) {
      Stored number;
      std::memcpy(&number, stored.data() + at, sizeof(Stored));
      all.push_back(number);
    }
    return all;
  }
  FlatTable table(Slot slot) const;
  std::vector<FlatTable> tables(Slot slot) const;

  /// The offset that leads to it, as it lies in the file. Unlike the table itself, no other entry shares it.
  std::string_view entry() const { return {entry_, table_ ? sizeof(uint32_t) : 0}; }

 private:
  friend class FlatFile;

  const char* field(Slot slot, size_t width) const;
  std::string_view vector(Slot slot, size_t width) const;

  FlatFile* file_ = nullptr;
  const char* entry_ = nullptr;
  const flatbuffers::Table* table_ = nullptr;
};

/// Its tables refer to it, and it to the bytes.
class FlatFile {
 public:
  explicit FlatFile(std::string_view bytes);
  FlatFile(const FlatFile&) = delete;
  FlatFile& operator=(const FlatFile&) = delete;
  ~FlatFile();

  FlatTable root() { return at(bytes_.substr(0, sizeof(uint32_t))); }
  /// The table whose `entry` this is. An empty one gives an absent table.
  FlatTable at(std::string_view entry);
  /// The same by where the entry starts, which fits 32 bits. That is 0 for an absent table.
  FlatTable at(uint32_t place) { return at(bytes_.substr(place, place == 0 ? 0 : sizeof(uint32_t))); }
  uint32_t place_of(const FlatTable& table) const { return table ? table.entry_ - bytes_.data() : 0; }
  /// Bytes that follow the FlatBuffer, by their place in the file.
  std::string_view beyond(uint64_t offset, uint64_t size) const;
  /// Tables may share vectors and subgraphs may have many callers, so a small file can stand for any amount of work.
  /// This counts it, and refuses the file at a limit.
  void spend(size_t bytes);

 private:
  friend class FlatTable;
  struct Verifier;

  const char* follow(const char* offset) const;

  std::string_view bytes_;
  std::unique_ptr<Verifier> verifier_;
  size_t allowance_;
};

}  // namespace sw::litert
