// Builds a FlatBuffer whose long vectors of bytes are never copied.
//
// The library's builder grows toward the front, and offsets point toward the end. So those vectors form a *tail* behind
// what it builds, and stay views until they reach the file:
//
//   root offset | tables, short vectors and strings | size, weights | size, weights | ...
#pragma once

#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "formats/litert/schema.h"
#include "graph/model.h"

namespace sw::litert {

/// Something that has been written, by its distance from the start of the tail. Within the tail that is negative.
struct FlatRef {
  int64_t before_tail = 0;
};

/// The fields of a table that is yet to be written.
class FlatFields {
 public:
  template <class T>
    requires std::is_arithmetic_v<T>
  void set(Slot slot, T value) {
    Field field{.slot = slot, .width = sizeof(T)};
    std::memcpy(&field.bits, &value, sizeof(T));
    put(field);
  }
  void set(Slot slot, FlatRef target) { put({slot, sizeof(uint32_t), true, target.before_tail}); }

 private:
  friend class FlatWriter;

  struct Field {
    Slot slot = 0;
    uint8_t width = 0;
    bool is_offset = false;
    int64_t bits = 0;
  };

  void put(const Field& field);

  std::vector<Field> fields_;
};

class FlatWriter {
 public:
  FlatWriter();
  FlatWriter(const FlatWriter&) = delete;
  FlatWriter& operator=(const FlatWriter&) = delete;
  ~FlatWriter();

  FlatRef text(std::string_view text);
  /// Of elements that are `width` bytes wide.
  FlatRef vector(std::string_view bytes, size_t width);
  template <class Stored, class Range>
  FlatRef numbers(const Range& numbers) {
    const std::vector<Stored> stored(numbers.begin(), numbers.end());
    return vector({reinterpret_cast<const char*>(stored.data()), stored.size() * sizeof(Stored)}, sizeof(Stored));
  }
  FlatRef tables(std::span<const FlatRef> tables);
  FlatRef table(FlatFields fields);
  /// A vector in the tail, whose bytes are aligned and must outlive the result.
  FlatRef borrow(std::string_view bytes);

  /// The fields of `source`, but for those that `layout` marks `Apart`. Throws a JobError if it has more than `layout`
  /// lists; `what` names it there.
  FlatFields copy(const FlatTable& source, std::initializer_list<Holds> layout, std::string_view what);

  size_t size() const;
  /// The file, in order. `storage` keeps the new bytes.
  std::vector<std::string_view> finish(FlatRef root, Storage& storage);

 private:
  struct Builder;

  std::unique_ptr<Builder> builder_;
  std::vector<std::string_view> tail_;
  size_t tail_bytes_ = 0;
};

/// Throws the JobError for something that a newer schema has added.
[[noreturn]] void refuse_to_lose(std::string_view what);

}  // namespace sw::litert
