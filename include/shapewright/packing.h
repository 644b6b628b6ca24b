// Moves real data between its origin layout and a device layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "shapewright/error.h"

namespace shapewright {

struct PackingOptions {
  std::string layout;                ///< `NC1HWC0`
  std::string origin_layout = "ND";  ///< `NCHW`
  std::string dtype = "float32";     ///< NumPy's name.
  std::string target = "ascend";     ///< It gives the block sizes.
  int32_t groups = 1;                ///< Of the convolution whose filter this is.
  /// The axes that a shape has if it is shorter than its origin layout, such as `NC`. `FORBIDDEN` refuses such a shape.
  std::string present_axes;
};

/// One shape under one layout. It never changes, so any number of threads may use it at once.
class Packing {
 public:
  /// Throws an InputError if the layout does not fit the shape or dtype, or either view has over 2^40 elements.
  Packing(std::span<const int64_t> shape, const PackingOptions& options);

  const std::vector<int64_t>& device_shape() const;
  /// Where an element goes, in elements from the start of the device array.
  int64_t device_offset(std::span<const int64_t> index) const;

  /// The arrays are row-major and do not overlap. One of the wrong length is an InputError. Every byte of the
  /// destination is written, padding as zero.
  void pack(std::span<const std::byte> origin, std::span<std::byte> device) const;
  void unpack(std::span<const std::byte> device, std::span<std::byte> origin) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace shapewright
