// The text of the built-in targets.
#pragma once

#include <span>
#include <string_view>

namespace sw {

struct BuiltinTarget {
  std::string_view name;
  std::string_view json;
};

std::span<const BuiltinTarget> builtin_targets();

}  // namespace sw
