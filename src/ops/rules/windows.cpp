#include "ops/rules/windows.h"

#include "ops/rules/conditions.h"
#include "ops/rules/elements.h"

namespace sw::rules {
namespace {

bool is_same(AutoPad mode) { return mode == AutoPad::SameUpper || mode == AutoPad::SameLower; }

/// The output size on one spatial axis, with its requirement.
Expr slide(Context& cx, Expr size, const Sliding& sliding, Window window, int axis) {
  Expr count;
  if (!is_same(sliding.auto_pad)) {
    // Rounding toward zero differs only where the window exceeds the input.
    const bool fits = sliding.rounding == Rounding::Truncate &&
                      cx.provably(ge(size + window.pad_before + window.pad_after, window.dilated()));
    count = window_count(size, window, fits ? Rounding::Floor : sliding.rounding);
  } else if (sliding.same_ignores_dilation && window.dilation != 1) {
    const Expr total = (ceil_div(size, window.stride) - 1) * window.stride + window.kernel - size;
    window.pad_before = trunc_div(sliding.auto_pad == AutoPad::SameLower ? total + 1 : total, 2);
    window.pad_after = total - window.pad_before;
    count = window_count(size, window, sliding.rounding);
  } else {
    count = ceil_div(size, window.stride);
  }
  cx.require_of(size, window.dilated(), ge(count, sliding.least_output),
                "axis {}, with its padding, must hold the window", axis);
  return cx.simplify(count);
}

/// The rank that an image and its filter share, if either shows it.
std::optional<int> image_rank(Context& cx, const Tensor& x, const Tensor& filter) {
  if (!x.ranked() && !filter.ranked()) return std::nullopt;
  const int rank = filter.ranked() ? filter.rank() : x.rank();
  cx.expect(rank >= 3, "the input needs a batch, a channel and a spatial axis");
  return rank;
}

Window window_of_filter(Context& cx, const Sliding& sliding, const Shape& filter, int axis) {
  const Window window = sliding.window(cx, axis - 2, static_cast<int>(filter.size()) - 2, filter[axis]);
  warn_of_bug_if_empty(cx, {filter[axis]}, "slides a kernel of no elements");
  if (!sliding.kernel.empty())
    cx.require_equal(filter[axis], sliding.kernel[axis - 2], "the filter must have the stated kernel shape");
  return window;
}

}  // namespace

Expr window_count(Expr size, const Window& window, Rounding rounding) {
  const Expr room = size + window.pad_before + window.pad_after - window.dilated();
  if (rounding == Rounding::Floor) return floor_div(room, window.stride) + 1;
  if (rounding == Rounding::Truncate) return trunc_div(room, window.stride) + 1;
  if (rounding == Rounding::TruncateCount) return trunc_div(room + window.stride, window.stride);

  // The last window starts in the padding if and only if it lies past the last that starts inside.
  const Expr reach = room + (window.stride - 1);
  const Expr inside = size + window.pad_before - 1;
  return floor_div(max(min(reach, inside), reach - window.stride), window.stride) + 1;
}

Window Sliding::window(Context& cx, int axis, int axes, Expr kernel_size) const {
  const auto entry = [&](const Ints& list, std::string_view name, int per_axis, int place, int64_t least) {
    cx.expect(list.empty() || std::ssize(list) == per_axis * axes, "{} must have {} entries, not {}", name,
              per_axis * axes, list.size());
    cx.expect(list.empty() || list[place] >= least, "{} must be {} or more", name, least);
    return list.empty() ? least : list[place];
  };
  entry(kernel, "the kernel shape", 1, axis, 1);
  Window result{kernel_size, entry(strides, "the strides", 1, axis, 1), entry(dilations, "the dilations", 1, axis, 1)};
  if (auto_pad == AutoPad::Explicit) {
    result.pad_before = entry(pads, "the pads", 2, axis, 0);
    result.pad_after = entry(pads, "the pads", 2, axes + axis, 0);
  }
  return result;
}

Tensor convolution(Context& cx, const Tensor& x, const Tensor& filter, const Tensor* bias, const Sliding& sliding,
                   Expr groups, DType dtype) {
  const std::optional<int> rank = image_rank(cx, x, filter);
  if (!rank) return cx.unranked(dtype);
  const Shape image = cx.sizes(x, *rank, "the input");
  const Shape weights = cx.sizes(filter, *rank, "the filter");
  cx.require(ge(groups, 1), "there must be at least one group");
  cx.require_equal(image[1], weights[1] * groups, "the input must have as many channels as the filter reads");
  cx.require_of(weights[0], groups, divisible(weights[0], groups), "the groups must divide the output channels");
  cx.require_shape(bias, {weights[0]}, "the bias");

  Shape shape{image[0], weights[0]};
  for (int axis = 2; axis < *rank; ++axis)
    shape.push_back(slide(cx, image[axis], sliding, window_of_filter(cx, sliding, weights, axis), axis));
  return {dtype, std::move(shape)};
}

Tensor transposed_convolution(Context& cx, const Tensor& x, const Tensor& filter, const Tensor* bias,
                              const Sliding& sliding, int64_t groups, std::span<const int64_t> output_padding,
                              std::span<const int64_t> output_sizes) {
  const DType dtype = cx.common_type(x, filter);
  const std::optional<int> rank = image_rank(cx, x, filter);
  if (!rank) return cx.unranked(dtype);
  const Shape image = cx.sizes(x, *rank, "the input");
  const Shape weights = cx.sizes(filter, *rank, "the filter");
  const auto spatial = static_cast<size_t>(*rank - 2);
  cx.expect(groups >= 1, "there must be at least one group");
  cx.expect(output_padding.empty() || output_padding.size() == spatial, "the output padding must have {} entries",
            spatial);
  cx.expect(output_sizes.empty() || output_sizes.size() == spatial || output_sizes.size() == spatial + 2,
            "the output shape must have {} entries", spatial);
  cx.require_equal(image[1], weights[0], "the input must have as many channels as the filter reads");
  cx.require_of(image[1], groups, divisible(image[1], groups), "the groups must divide the input channels");

  Shape shape{image[0], weights[1] * groups};
  cx.require_shape(bias, {shape[1]}, "the bias");
  for (int axis = 2; axis < *rank; ++axis) {
    const Window window = window_of_filter(cx, sliding, weights, axis);
    const int64_t extra = output_padding.empty() ? 0 : output_padding[axis - 2];
    cx.expect(extra >= 0 && extra < std::max(window.stride, window.dilation),
              "the output padding must be less than the stride or the dilation, and not negative");
    expect_for_runtime(cx, extra < window.stride || !output_sizes.empty(),
                       "the output padding must be less than the stride");
    const Expr full = (image[axis] - 1) * window.stride + window.dilated() + extra;
    Expr size = full - window.pad_before - window.pad_after;
    // Padding only ever takes away, so a kernel shorter than the stride leaves "same" short.
    if (is_same(sliding.auto_pad)) size = min(full, image[axis] * window.stride);
    if (!output_sizes.empty()) {
      size = output_sizes.last(spatial)[axis - 2];
      // Pads make up for a smaller result. A larger one must leave no room for another window.
      const Expr with_one_more = image[axis] * window.stride + window.dilated();
      cx.require(lt(max(size, full), with_one_more), "axis {} of the output shape must convolve to the input's", axis);
    }
    presume_filled(cx, {image[axis]});
    cx.require(ge(size, sliding.least_output), "axis {} of the result must not be empty", axis);
    shape.push_back(size);
  }
  return {dtype, std::move(shape)};
}

Tensor pool(Context& cx, const Tensor& x, const Sliding& sliding) {
  const auto spatial = static_cast<int>(sliding.kernel.size());
  cx.expect(spatial >= 1, "the kernel shape must not be empty");
  Shape shape = cx.sizes(x, spatial + 2, "the input");
  for (int axis = 2; axis < spatial + 2; ++axis)
    shape[axis] =
        slide(cx, shape[axis], sliding, sliding.window(cx, axis - 2, spatial, sliding.kernel[axis - 2]), axis);
  return {x.dtype, std::move(shape)};
}

Tensor global_pool(Context& cx, const Tensor& x) {
  if (!x.ranked()) return cx.unranked(x.dtype);
  cx.expect(x.rank() >= 3, "the input needs a batch, a channel and a spatial axis");
  Shape shape{x.size(0), x.size(1)};
  shape.resize(x.sizes().size(), 1);
  return {x.dtype, std::move(shape)};
}

Expr scaled_size(Context& cx, Expr size, Real scale, Precision precision) {
  if (scale.constant() == 1.0 && cx.bounds(size).upper() >= Bounds::kInfinity) return size;
  const std::optional<Expr> scaled = cx.scope().floor(apply(RealOp::Mul, to_real(size, precision), scale, precision));
  if (scaled) return *scaled;
  cx.unchecked("a scaled size could not be followed");
  return cx.unknown_size();
}

}  // namespace sw::rules
