// An array of fixed shape in the layout that a user names. Whatever does not fit is an InputError.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "device/layout/index_map.h"
#include "shapewright/packing.h"

namespace sw {

class PackedArray {
 public:
  PackedArray(std::span<const int64_t> shape, const shapewright::PackingOptions& options);

  const std::vector<int64_t>& device_shape() const { return device_shape_; }
  int64_t device_offset(std::span<const int64_t> index) const;
  void pack(std::span<const std::byte> origin, std::span<std::byte> device) const;
  void unpack(std::span<const std::byte> device, std::span<std::byte> origin) const;

 private:
  IndexMap map_;
  std::vector<int64_t> device_shape_;
  int element_bytes_ = 0;
  int64_t origin_bytes_ = 0;
  int64_t device_bytes_ = 0;
};

}  // namespace sw
