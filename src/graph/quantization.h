// What the stored integers of a tensor stand for: `scale*(stored - zero_point)`.
//
// Equal integers under other scales are other numbers, so one value can serve for another only if they agree in this.
#pragma once

#include <cstdint>
#include <string_view>

#include "graph/model.h"

namespace sw {

struct Quantization {
  std::string_view scales;       ///< Of float32: one, or one for each index of `axis`.
  std::string_view zero_points;  ///< Of int64, likewise.
  int32_t axis = 0;
  const void* details = nullptr;  ///< Where the file has any other scheme, which then equals only itself.

  bool operator==(const Quantization&) const = default;
};

inline bool same_quantization(const Value& a, const Value& b) {
  return a.quantization && b.quantization ? *a.quantization == *b.quantization : a.quantization == b.quantization;
}

}  // namespace sw
