#include "ops/rules/regions.h"

#include "ops/rules/conditions.h"

namespace sw::rules {

Tensor grid_sample(Context& cx, const Tensor& images, const Tensor& grid) {
  if (!images.ranked() && !grid.ranked()) return cx.unranked(images.dtype);
  const int rank = images.ranked() ? images.rank() : grid.rank();
  cx.expect(rank >= 3, "the input must have rank 3 or more, not {}", rank);
  const Shape input = cx.sizes(images, rank, "the input");
  const Shape points = cx.sizes(grid, rank, "the grid");
  cx.require_equal(points.back(), rank - 2, "each point of the grid must have a coordinate for each spatial axis");
  presume_filled(cx, Shape(input.span().subspan(2)));

  Shape shape{cx.require_equal(input[0], points[0], "the input and the grid must have one batch size"), input[1]};
  shape.append(points.span().subspan(1, rank - 2));
  return {images.dtype, shape};
}

Tensor sample_boxes(Context& cx, const Tensor& images, const Tensor& boxes, const Tensor& owners, Expr height,
                    Expr width) {
  const Shape input = cx.sizes(images, 4, "the input");
  const Expr count = cx.sizes(boxes, 2, "the boxes")[0];
  cx.require_shape(&boxes, {count, 4}, "the boxes");
  cx.require_shape(&owners, {count}, "the batch indices");
  presume_elements(cx, owners, 0, input[0] - 1, "the batch indices");
  presume_filled(cx, {input[2], input[3]});
  return {images.dtype, {count, input[1], height, width}};
}

}  // namespace sw::rules
