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

/// The first field of `message`, which lies in the model's file. The copy goes to the model's storage.
FarField peek_field(std::string_view message, Model& model);

/// Calls `visit` with each field of `message`, and with its `start`.
template <class Visit>
void for_each_far_field(std::string_view message, Model& model, const Visit& visit) {
  constexpr size_t kFarBytes = 8192;
  const auto is_long = [&](const wire::Field& field) { return field.whole.size() >= kFarBytes && model.file; };
  while (!message.empty()) {
    for (const wire::Field& field : wire::Fields(message)) {
      message.remove_prefix(field.whole.size());
      wire::fetch_ahead(message);
      visit(field, std::string_view());
      if (is_long(field)) break;
    }
    for (bool is_far = true; is_far && !message.empty();) {
      const FarField field = peek_field(message, model);
      message.remove_prefix(field.whole.size());
      visit(field, field.start);
      is_far = is_long(field);
    }
  }
}

/// The first field of `message`, if it is delimited, as far as a copy of the message's `start` shows it.
std::optional<FarField> first_delimited(std::string_view message, std::string_view start);

}  // namespace sw
