// Sampling of channels-first images at computed places: grids and regions of interest.
#pragma once

#include "analysis/context.h"

namespace sw::rules {

/// `[n, c, ...]` at the points `[n, sizes..., axes]` gives `[n, c, sizes...]`.
Tensor grid_sample(Context& cx, const Tensor& images, const Tensor& grid);

/// A patch of `height` by `width` for each of the boxes `[r, 4]`, from the image that `owners` names.
Tensor sample_boxes(Context& cx, const Tensor& images, const Tensor& boxes, const Tensor& owners, Expr height,
                    Expr width);

}  // namespace sw::rules
