// Operators that keep the elements and change the shape, and those that ask for a shape.
#pragma once

#include "analysis/context.h"

namespace sw::rules {

/// What a 0 in a reshape's target stands for.
enum class Zero : uint8_t { CopiesSize, IsSize };
/// What a -1 comes to when the other target sizes multiply to 0.
enum class WildcardOverZero : uint8_t { Fails, IgnoresZeros };

/// One entry of `target` may be -1. An absent target has an unknown length.
Tensor reshape(Context& cx, const Tensor& x, const std::optional<Exprs>& target, Zero zero, WildcardOverZero wildcard);
/// A matrix of the axes before `axis` by the rest.
Tensor flatten(Context& cx, const Tensor& x, int64_t axis);
Tensor squeeze(Context& cx, const Tensor& x, std::span<const int64_t> axes);
/// Removes every axis of size 1.
Tensor squeeze_all(Context& cx, const Tensor& x);
/// Axes count in the result.
Tensor unsqueeze(Context& cx, const Tensor& x, std::span<const int64_t> axes);
/// An absent permutation reverses the axes.
Tensor transpose(Context& cx, const Tensor& x, std::optional<std::span<const int64_t>> permutation);
/// Moves blocks of `block x block` places into the channel axis of a 4-D tensor, or back out of it.
Tensor space_to_depth(Context& cx, const Tensor& x, int64_t block, int channel_axis);
Tensor depth_to_space(Context& cx, const Tensor& x, int64_t block, int channel_axis);

/// The sizes of axes `start..end`, which count and clamp as in a Python slice.
Tensor shape_of(Context& cx, const Tensor& x, DType dtype, int64_t start = 0,
                std::optional<int64_t> end = std::nullopt);
Tensor count_of(Context& cx, const Tensor& x, DType dtype);

}  // namespace sw::rules
