#include "shapewright/packing.h"

#include <algorithm>

#include "device/layout/packing.h"
#include "device/target.h"
#include "support/error.h"
#include "support/letter_case.h"

namespace sw {
namespace {

using shapewright::PackingOptions;

AxisLetters parse_axes(std::string_view text) {
  const std::optional<AxisLetters> names = AxisLetters::parse(text);
  if (!names)
    throw InputError(format("{} is no origin layout, which is ND or an order of N, C, D, H and W", quote(text)));
  return *names;
}

AxisLetters axes_of(int rank, const PackingOptions& options) {
  const AxisLetters full = parse_axes(options.origin_layout);
  if (rank >= full.rank() || upper_case(options.present_axes) == "FORBIDDEN") return full;
  if (options.present_axes.empty()) return full.present_at(rank);
  const AxisLetters present = parse_axes(options.present_axes);
  if (!present.within(full.letters()))
    throw InputError(format("the axes {} are not all in {}", to_string(present), to_string(full)));
  return present;
}

Placement placement_of(int rank, const PackingOptions& options) {
  if (options.groups < 1) throw InputError("a filter has at least 1 group");
  return Placement::of(parse_layout(options.layout), axes_of(rank, options), options.groups);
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
}  // namespace sw

namespace shapewright {

struct Packing::State {
  sw::IndexMap map;
  std::vector<int64_t> device_shape;
  int element_bytes = 0;
  int64_t origin_bytes = 0;
  int64_t device_bytes = 0;
};

Packing::Packing(std::span<const int64_t> shape, const PackingOptions& options) {
  const sw::Shape origin(shape.begin(), shape.end());
  const int64_t count = sw::checked_count(origin);
  const sw::DType dtype = sw::parse_dtype(options.dtype).value_or(sw::DType::Unknown);
  const sw::Placement placement = sw::placement_of(static_cast<int>(shape.size()), options);
  const std::optional<sw::Blocks> blocks = sw::load_target(options.target).blocks_for(placement.layout, dtype);
  if (!blocks || sw::bit_width(dtype) < 8)
    throw InputError(sw::format("the target {} cannot hold {} as {}", sw::quote(options.target),
                                sw::quote(options.dtype), sw::printable(options.layout)));
  std::optional<sw::IndexMap> map = sw::index_map(placement, origin, *blocks);
  if (!map)
    throw InputError(
        sw::format("{} in {} cannot be held as {}", sw::to_string(origin), options.origin_layout, options.layout));

  State state{.map = std::move(*map), .element_bytes = sw::bit_width(dtype) / 8};
  for (const sw::Expr size : state.map.device_shape()) state.device_shape.push_back(size.offset());
  state.origin_bytes = count * state.element_bytes;
  state.device_bytes = sw::checked_count(state.map.device_shape()) * state.element_bytes;
  state_ = std::make_shared<const State>(std::move(state));
}

const std::vector<int64_t>& Packing::device_shape() const { return state_->device_shape; }

int64_t Packing::device_offset(std::span<const int64_t> index) const {
  const sw::Shape& shape = state_->map.origin;
  if (!std::ranges::equal(index, shape, [](int64_t i, sw::Expr size) { return 0 <= i && i < size.offset(); }))
    throw InputError(sw::format("[{}] is no index into {}", sw::join(index, ", "), sw::to_string(shape)));
  return sw::device_offset(state_->map, index);
}

void Packing::pack(std::span<const std::byte> origin, std::span<std::byte> device) const {
  sw::expect_bytes("origin", origin.size(), state_->origin_bytes);
  sw::expect_bytes("device", device.size(), state_->device_bytes);
  sw::pack(state_->map, state_->element_bytes, origin, device);
}

void Packing::unpack(std::span<const std::byte> device, std::span<std::byte> origin) const {
  sw::expect_bytes("device", device.size(), state_->device_bytes);
  sw::expect_bytes("origin", origin.size(), state_->origin_bytes);
  sw::unpack(state_->map, state_->element_bytes, device, origin);
}

}  // namespace shapewright
