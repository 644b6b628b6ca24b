// What the fuzzer feeds bytes to.
#pragma once

#include <string_view>

namespace sw::fuzz {

struct Target {
  std::string_view name;
  void (*consume)(std::string_view bytes);
  unsigned percent_as_message = 0;  ///< Of its mutations, those that keep a protobuf message well formed.
};

const Target& find_target(std::string_view name);
/// A target may end in one of our own errors. Whatever else it throws is a fault, and is passed on.
void run(const Target& target, std::string_view bytes);

}  // namespace sw::fuzz
