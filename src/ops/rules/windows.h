// Operators that slide a window over spatial axes, and those that resample them.
//
// Images are `[N, C, spatial...]` and filters `[M, C/groups, kernel...]`. A front end with another
// order transposes the facts on the way in and out.
#pragma once

#include "analysis/context.h"

namespace sw::rules {

enum class AutoPad : uint8_t { Explicit, Valid, SameUpper, SameLower };

/// How a last, partial window counts. Truncate rounds toward zero, so that a window which exceeds the
/// input by less than a stride still counts. TruncateCount rounds the count itself toward zero.
/// Ceil drops a window that would start in the padding.
enum class Rounding : uint8_t { Floor, Truncate, TruncateCount, Ceil };

/// One spatial axis of a window.
struct Window {
  Expr kernel;
  int64_t stride = 1;
  int64_t dilation = 1;
  Expr pad_before = 0;
  Expr pad_after = 0;

  Expr dilated() const { return (kernel - 1) * dilation + 1; }
};

/// The number of window positions. It may be negative; the caller says what it requires.
Expr window_count(Expr size, const Window& window, Rounding rounding);

/// A window as attributes give it. Empty lists take their defaults.
struct Sliding {
  Ints kernel;
  Ints strides;
  Ints dilations;
  Ints pads;  ///< All the befores, then all the afters.
  AutoPad auto_pad = AutoPad::Explicit;
  Rounding rounding = Rounding::Floor;
  int64_t least_output = 1;            ///< An output size below this fails.
  bool same_ignores_dilation = false;  ///< In working out the pads of SameUpper and SameLower.

  /// Checks the lists against the number of spatial axes, and gives one axis's window.
  Window window(Context& cx, int axis, int axes, Expr kernel_size) const;
};

Tensor convolution(Context& cx, const Tensor& x, const Tensor& filter, const Tensor* bias, const Sliding& sliding,
                   Expr groups, DType dtype);
/// The filter is `[C, M/groups, kernel...]`. `output_sizes`, if any, overrides the pads.
Tensor transposed_convolution(Context& cx, const Tensor& x, const Tensor& filter, const Tensor* bias,
                              const Sliding& sliding, int64_t groups, std::span<const int64_t> output_padding,
                              std::span<const int64_t> output_sizes);
Tensor pool(Context& cx, const Tensor& x, const Sliding& sliding);
Tensor global_pool(Context& cx, const Tensor& x);

/// `floor(size*scale)` with the product rounded to `precision`.
Expr scaled_size(Context& cx, Expr size, Real scale, Precision precision);

}  // namespace sw::rules
