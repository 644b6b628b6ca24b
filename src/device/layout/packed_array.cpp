#include "device/layout/packed_array.h"

#include <algorithm>

#include "device/layout/packing.h"
#include "device/target.h"
#include "support/error.h"
#include "support/letter_case.h"

namespace sw {
namespace {

AxisLetters parse_axes(std::string_view text) {
  const std::optional<AxisLetters> names = AxisLetters::parse(text);
  if (!names)
    throw InputError(format("{} is no origin layout, which is ND or an order of N, C, D, H and W", quote(text)));
  return *names;
}

AxisLetters stated_axes(int rank, const shapewright::PackingOptions& options) {
  const AxisLetters full = parse_axes(options.origin_layout);
  if (rank >= full.rank() || upper_case(options.present_axes) == "FORBIDDEN") return full;
  if (options.present_axes.empty()) return full.present_at(rank);
  const AxisLetters present = parse_axes(options.present_axes);
  if (!present.within(full.letters()))
    throw InputError(format("the axes {} are not all in {}", to_string(present), to_string(full)));
  return present;
}

Placement stated_placement(int rank, const shapewright::PackingOptions& options) {
  if (options.groups < 1) throw InputError("a filter has at least 1 group");
  return Placement::of(parse_layout(options.layout), stated_axes(rank, options), options.groups);
}

int64_t checked_count(const Shape& shape) {
  // Steps are products of sizes even where another size is 0.
  Wide reach = 1;
  for (const Expr size : shape) {
    if (size.offset() < 0) throw InputError(format("the shape {} has a negative size", to_string(shape)));
    reach *= std::max<int64_t>(size.offset(), 1);
    if (reach > kMaxPackedElements)
      throw InputError(format("the shape {} has more than 2^40 elements", to_string(shape)));
  }
  return product(shape).offset();
}

void expect_bytes(std::string_view view, size_t given, int64_t needed) {
  if (given != needed) throw InputError(format("the {} array has {} bytes, and must have {}", view, given, needed));
}

}  // namespace

PackedArray::PackedArray(std::span<const int64_t> shape, const shapewright::PackingOptions& options) {
  const Shape origin(shape.begin(), shape.end());
  const int64_t count = checked_count(origin);
  const DType dtype = parse_dtype(options.dtype).value_or(DType::Unknown);
  const Placement placement = stated_placement(static_cast<int>(shape.size()), options);
  const std::optional<Blocks> blocks = load_target(options.target).blocks_for(placement.layout, dtype);
  if (!blocks || bit_width(dtype) < 8)
    throw InputError(format("the target {} cannot hold {} as {}", quote(options.target), quote(options.dtype),
                            printable(options.layout)));
  std::optional<IndexMap> map = index_map(placement, origin, *blocks);
  if (!map)
    throw InputError(format("{} in {} cannot be held as {}", to_string(origin), options.origin_layout, options.layout));

  map_ = std::move(*map);
  element_bytes_ = bit_width(dtype) / 8;
  for (const Expr size : map_.device_shape()) device_shape_.push_back(size.offset());
  origin_bytes_ = count * element_bytes_;
  device_bytes_ = checked_count(map_.device_shape()) * element_bytes_;
}

int64_t PackedArray::device_offset(std::span<const int64_t> index) const {
  const Shape& shape = map_.origin;
  if (!std::ranges::equal(index, shape, [](int64_t i, Expr size) { return 0 <= i && i < size.offset(); }))
    throw InputError(format("[{}] is no index into {}", join(index, ", "), to_string(shape)));
  return sw::device_offset(map_, index);
}

void PackedArray::pack(std::span<const std::byte> origin, std::span<std::byte> device) const {
  expect_bytes("origin", origin.size(), origin_bytes_);
  expect_bytes("device", device.size(), device_bytes_);
  sw::pack(map_, element_bytes_, origin, device);
}

void PackedArray::unpack(std::span<const std::byte> device, std::span<std::byte> origin) const {
  expect_bytes("device", device.size(), device_bytes_);
  expect_bytes("origin", origin.size(), origin_bytes_);
  sw::unpack(map_, element_bytes_, device, origin);
}

}  // namespace sw
