#include "device/layout/conversion_steps.h"

#include <algorithm>
#include <utility>

namespace sw {
namespace {

class StepList {
 public:
  explicit StepList(Shape origin) : shape_(std::move(origin)) {}

  void add_tiling(const Tiling& tiling) {
    add({.to = tiling.sizes});
    Shape padded;
    for (int axis = 0; axis < tiling.sizes.size(); ++axis)
      padded.push_back(tiling.extent({axis}) * tiling.blocks[axis]);
    add({.kind = StepKind::Pad, .to = padded});

    Digits sorted = tiling.digits();
    std::ranges::sort(sorted);
    if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end())
      spread(tiling, sorted, static_cast<int>(twice - sorted.begin()));
    add({.to = extents(tiling, sorted)});
    transpose(tiling, sorted);
    add({.to = tiling.result()});
  }

  ConversionSteps take() { return std::move(steps_); }

 private:
  static Shape extents(const Tiling& tiling, const Digits& digits) {
    Shape shape;
    for (const Digit digit : digits) shape.push_back(tiling.extent(digit));
    return shape;
  }

  void spread(const Tiling& tiling, const Digits& sorted, int axis) {
    Shape shape = extents(tiling, sorted);
    shape.erase(shape.begin() + axis);
    add({.to = shape});
    shape[axis] *= shape[axis];
    add({.kind = StepKind::Spread, .to = shape, .axis = axis});
  }

  void transpose(const Tiling& tiling, const Digits& sorted) {
    Ints order;
    for (const Digit digit : tiling.digits()) {
      const int64_t first = std::ranges::find(sorted, digit) - sorted.begin();
      order.push_back(first + std::ranges::count(order, first));
    }
    if (!std::ranges::is_sorted(order))
      add({.kind = StepKind::Transpose, .to = extents(tiling, tiling.digits()), .order = order});
  }

  /// Leaves out what does nothing, and joins a Reshape to the one before.
  void add(ConversionStep step) {
    if (step.kind == StepKind::Reshape && !steps_.empty() && steps_.back().kind == StepKind::Reshape) {
      shape_ = steps_.back().from;
      steps_.pop_back();
    }
    if (step.to == shape_ && step.kind != StepKind::Transpose) return;
    step.from = std::exchange(shape_, step.to);
    steps_.push_back(std::move(step));
  }

  Shape shape_;
  ConversionSteps steps_;
};

void invert(ConversionStep& step) {
  std::swap(step.from, step.to);
  if (step.kind == StepKind::Pad) step.kind = StepKind::Crop;
  if (step.kind == StepKind::Spread) step.kind = StepKind::Collect;
  const Ints order = step.order;
  for (size_t axis = 0; axis < order.size(); ++axis) step.order[order[axis]] = static_cast<int64_t>(axis);
}

}  // namespace

ConversionSteps packing_steps(const IndexMap& map) {
  StepList list(map.origin);
  for (const Tiling& tiling : map.tilings) list.add_tiling(tiling);
  return list.take();
}

ConversionSteps unpacking_steps(const IndexMap& map) {
  ConversionSteps steps = packing_steps(map);
  std::ranges::reverse(steps);
  std::ranges::for_each(steps, invert);
  return steps;
}

}  // namespace sw
