// Mutates a protobuf message of any schema so that it stays a message. Changes to raw bytes mostly break a length
// prefix, and then never get past the reader.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sw::fuzz {

/// Changes one number, name or field, at any depth. Names and new fields come from `donor`, which may be the message
/// itself. Absent if `message` is not one.
std::optional<std::string> mutate_message(std::string_view message, std::string_view donor, uint32_t seed);

}  // namespace sw::fuzz
