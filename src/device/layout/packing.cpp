#include "device/layout/packing.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "device/layout/strided_copy.h"

namespace sw {
namespace {

int64_t number(Expr e) { return e.constant().value(); }

/// What one step along an axis, or along its blocks, adds to the offsets before and after a tiling.
struct AxisSteps {
  int64_t size = 1;
  int64_t block = 1;
  int64_t before = 0;
  int64_t outer_after = 0;
  int64_t inner_after = 0;
};

std::vector<AxisSteps> steps_of(const Tiling& tiling) {
  std::vector<AxisSteps> axes(tiling.sizes.size());
  int64_t step = 1;
  for (size_t i = axes.size(); i-- > 0; step *= axes[i].size)
    axes[i] = {.size = number(tiling.sizes[i]), .block = tiling.blocks[i], .before = step};

  const Digits digits = tiling.digits();
  step = 1;
  for (size_t i = digits.size(); i-- > 0; step *= number(tiling.extent(digits[i]))) {
    AxisSteps& axis = axes[digits[i].axis];
    (digits[i].is_inner ? axis.inner_after : axis.outer_after) += step;
  }
  return axes;
}

/// Elements whose offsets, before and after a tiling, are both linear in their index.
struct Box {
  int64_t before = 0;
  int64_t after = 0;
  CopyAxes axes;
};

/// Each cut axis has its whole blocks, and perhaps one block that is partly padding.
std::vector<Box> boxes_of(const Tiling& tiling) {
  std::vector<Box> boxes(1);
  for (const AxisSteps& axis : steps_of(tiling)) {
    const int64_t whole = axis.size / axis.block;
    const int64_t rest = axis.size % axis.block;
    std::vector<Box> longer;
    for (Box& box : boxes) {
      if (rest > 0) {
        Box& edge = longer.emplace_back(box);
        edge.before += whole * axis.block * axis.before;
        edge.after += whole * axis.outer_after;
        edge.axes.push_back({rest, axis.before, axis.inner_after});
      }
      box.axes.push_back({whole, axis.block * axis.before, axis.outer_after});
      box.axes.push_back({axis.block, axis.before, axis.inner_after});
      if (whole > 0) longer.push_back(std::move(box));
    }
    boxes = std::move(longer);
  }
  return boxes;
}

int64_t count_before(const Tiling& tiling) { return number(product(tiling.sizes)); }
int64_t count_after(const Tiling& tiling) { return number(product(tiling.result())); }

void apply(const Tiling& tiling, int width, const std::byte* before, std::byte* after) {
  if (count_after(tiling) != count_before(tiling)) std::fill_n(after, count_after(tiling) * width, std::byte{0});
  for (Box& box : boxes_of(tiling))
    strided_copy(before + box.before * width, after + box.after * width, std::move(box.axes), width);
}

void undo(const Tiling& tiling, int width, const std::byte* after, std::byte* before) {
  for (Box& box : boxes_of(tiling)) {
    for (CopyAxis& axis : box.axes) std::swap(axis.from_step, axis.to_step);
    strided_copy(after + box.after * width, before + box.before * width, std::move(box.axes), width);
  }
}

using Scratch = std::unique_ptr<std::byte[]>;

Scratch scratch_for(int64_t count, int width) { return std::make_unique_for_overwrite<std::byte[]>(count * width); }

}  // namespace

void pack(const IndexMap& map, int element_bytes, std::span<const std::byte> origin, std::span<std::byte> device) {
  if (map.tilings.empty() || origin.empty()) {
    std::ranges::copy(origin, device.begin());
    return;
  }
  Scratch held;
  for (const Tiling& tiling : map.tilings) {
    Scratch next = &tiling == &map.tilings.back() ? nullptr : scratch_for(count_after(tiling), element_bytes);
    apply(tiling, element_bytes, held ? held.get() : origin.data(), next ? next.get() : device.data());
    held = std::move(next);
  }
}

void unpack(const IndexMap& map, int element_bytes, std::span<const std::byte> device, std::span<std::byte> origin) {
  if (map.tilings.empty() || device.empty()) {
    std::ranges::copy(device, origin.begin());
    return;
  }
  Scratch held;
  for (size_t i = map.tilings.size(); i-- > 0;) {
    Scratch next = i == 0 ? nullptr : scratch_for(count_before(map.tilings[i]), element_bytes);
    undo(map.tilings[i], element_bytes, held ? held.get() : device.data(), next ? next.get() : origin.data());
    held = std::move(next);
  }
}

int64_t device_offset(const IndexMap& map, std::span<const int64_t> index) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < index.size(); ++axis) offset = offset * number(map.origin[axis]) + index[axis];
  for (const Tiling& tiling : map.tilings) {
    int64_t moved = 0;
    for (const AxisSteps& axis : steps_of(tiling)) {
      const int64_t i = offset / axis.before % axis.size;
      moved += i / axis.block * axis.outer_after + i % axis.block * axis.inner_after;
    }
    offset = moved;
  }
  return offset;
}

}  // namespace sw
