// libFuzzer's entry points. The variable SHAPEWRIGHT_FUZZ names the target.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "message_mutator.h"
#include "targets.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

namespace {

const sw::fuzz::Target& chosen() {
  static const char* const name = std::getenv("SHAPEWRIGHT_FUZZ");
  static const sw::fuzz::Target& target = sw::fuzz::find_target(name ? name : "analysis");
  return target;
}

std::string_view view(const uint8_t* data, size_t size) { return {reinterpret_cast<const char*>(data), size}; }

/// Writes a mutation of `input` to `out`, which may be where `input` lies, and returns its size.
size_t mutate(std::string_view input, std::string_view donor, uint8_t* out, size_t room, unsigned seed) {
  if (seed % 100 < chosen().percent_as_message) {
    const std::optional<std::string> message = sw::fuzz::mutate_message(input, donor, seed);
    if (message && message->size() <= room) return std::ranges::copy(*message, out).out - out;
  }
  const std::string bytes(input.substr(0, room));
  std::ranges::copy(bytes, out);
  return LLVMFuzzerMutate(out, bytes.size(), room);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  sw::fuzz::run(chosen(), view(data, size));
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  return mutate(view(data, size), view(data, size), data, room, seed);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* data, size_t size, const uint8_t* donor, size_t donor_size,
                                            uint8_t* out, size_t room, unsigned seed) {
  return mutate(view(data, size), view(donor, donor_size), out, room, seed);
}
