// Lists of axes.
#pragma once

#include <cstddef>
#include <numeric>

#include "graph/constant.h"

namespace sw {

/// `0, 1, ..., count - 1`
inline Ints first_axes(size_t count) {
  Ints axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

}  // namespace sw
