#include "formats/far_fields.h"

#include "support/mapped_file.h"

namespace sw {
namespace {

/// Enough for a tensor's shape, type and name.
constexpr size_t kPeekedBytes = 320;

}  // namespace

std::optional<FarField> first_delimited(std::string_view message, std::string_view start) {
  if (start.size() < 2 * protozero::max_varint_length) return std::nullopt;
  const char* at = start.data();
  const auto key = static_cast<wire::Key>(protozero::decode_varint(&at, start.data() + start.size()));
  if (key != wire::packed(key)) return std::nullopt;
  const uint64_t length = protozero::decode_varint(&at, start.data() + start.size());
  const auto prefix = static_cast<size_t>(at - start.data());
  if (length > message.size() - prefix) throw protozero::end_of_buffer_exception();
  return FarField{{.key = key, .data = message.substr(prefix, length), .whole = message.substr(0, prefix + length)},
                  start.substr(prefix, length)};
}

FarField peek_field(std::string_view message, Model& model) {
  const std::string_view start = model.storage.keep(model.file->peek(message.substr(0, kPeekedBytes)));
  const std::optional<FarField> field = first_delimited(message, start);
  return field ? *field : FarField{*wire::Fields(message)};
}

}  // namespace sw
