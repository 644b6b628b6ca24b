#include "shapewright/packing.h"

#include "device/layout/packed_array.h"

namespace shapewright {

struct Packing::State : sw::PackedArray {
  using PackedArray::PackedArray;
};

Packing::Packing(std::span<const int64_t> shape, const PackingOptions& options)
    : state_(std::make_shared<const State>(shape, options)) {}

const std::vector<int64_t>& Packing::device_shape() const { return state_->device_shape(); }

int64_t Packing::device_offset(std::span<const int64_t> index) const { return state_->device_offset(index); }

void Packing::pack(std::span<const std::byte> origin, std::span<std::byte> device) const {
  state_->pack(origin, device);
}

void Packing::unpack(std::span<const std::byte> device, std::span<std::byte> origin) const {
  state_->unpack(device, origin);
}

}  // namespace shapewright
