// Walks over a message that holds weights. Touching one byte of a mapped file brings in the 64 KiB
// around it, so the start of a field that follows a long one is read into a copy instead.
#pragma once

#include <optional>
#include <string_view>

#include "formats/wire.h"
#include "graph/model.h"

namespace sw {

struct FarField : wire::Field {
  std::string_view start;  ///< A copy of the first bytes of `data`, or empty.
};

class FarFields {
 public:
  /// Copies go to the model's storage.
  FarFields(std::string_view message, Model& model) : rest_(message), model_(model) {}

  [[gnu::always_inline]] std::optional<FarField> next() {
    if (rest_.empty()) return std::nullopt;
    // Each length leads to the next, so the processor cannot tell what to fetch.
    if (rest_.size() > kLookAhead + kFetched)
      for (size_t line = 0; line < kFetched; line += kCacheLine) __builtin_prefetch(&rest_[kLookAhead + line]);
    FarField field = is_far_ ? peek() : FarField{*wire::Fields(rest_)};
    rest_.remove_prefix(field.whole.size());
    is_far_ = field.whole.size() >= kFarBytes && model_.file;
    return field;
  }

 private:
  static constexpr size_t kFarBytes = 8192;
  static constexpr size_t kCacheLine = 64;
  static constexpr size_t kLookAhead = 32 * kCacheLine;
  static constexpr size_t kFetched = 4 * kCacheLine;

  FarField peek();

  std::string_view rest_;
  Model& model_;
  bool is_far_ = false;
};

/// The first field of `message`, if it is delimited, as far as a copy of the message's `start` shows it.
std::optional<FarField> first_delimited(std::string_view message, std::string_view start);

}  // namespace sw
