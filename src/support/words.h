// Tables of names are written as words between spaces.
#pragma once

#include <algorithm>
#include <string_view>

#include "support/small_vector.h"

namespace sw {

inline SmallVector<std::string_view, 8> words(std::string_view text, char separator = ' ') {
  SmallVector<std::string_view, 8> found;
  while (!text.empty()) {
    found.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(found.back().size() + 1, text.size()));
  }
  return found;
}

}  // namespace sw
