// Moves real data between a tensor's origin view and its device view, as an index map of numbers says.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "device/layout/index_map.h"

namespace sw {

/// The most elements that either view of packed data may have.
inline constexpr int64_t kMaxPackedElements = int64_t{1} << 40U;

/// Both arrays are row-major and hold exactly their view's elements, of 1, 2, 4, 8 or 16 bytes each.
void pack(const IndexMap& map, int element_bytes, std::span<const std::byte> origin, std::span<std::byte> device);
void unpack(const IndexMap& map, int element_bytes, std::span<const std::byte> device, std::span<std::byte> origin);

/// The device offset, in elements, of the element at an origin index.
int64_t device_offset(const IndexMap& map, std::span<const int64_t> index);

}  // namespace sw
