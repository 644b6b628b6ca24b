// Resizing, cropping, colours, decoding, and non-maximum suppression. Images are `[N, H, W, C]`.
#include "ops/rules/elements.h"
#include "ops/rules/indexing.h"
#include "ops/rules/selecting.h"
#include "ops/tensorflow/decode.h"

namespace sw::tensorflow {
namespace {

/// Gives `count` images of the size in an input, made from those in input 0.
Shape resampled(Op& op, const Shape& image, Expr count, int size_input) {
  const Exprs size = vector_input(op, size_input, 2, "the size");
  op.require(ge(size[0], 1) && ge(size[1], 1), "the new size must be positive");
  op.require(ge(image[1], 1) && ge(image[2], 1), "the image must not be empty");
  return {count, size[0], size[1], image[3]};
}

Tensor resize(Op& op) {
  const Shape image = op.sizes(op.input(0), 4, "the image");
  const bool is_nearest = op.node().op == "ResizeNearestNeighbor";
  op.require(ge(image[3], 1), "the image must have a channel");
  return {is_nearest ? op.input(0).dtype : DType::Float32, resampled(op, image, image[0], 1)};
}

Tensor crop_and_resize(Op& op) {
  const Shape image = op.sizes(op.input(0), 4, "the image");
  const Tensor& boxes = op.input(1);
  const Tensor& images = op.input(2);
  const Expr count = op.sizes(images, 1, "the boxes' images")[0];
  // With no box at all, the shape of the boxes is not looked at.
  if (has_rank_at_least(op, boxes, 0)) {
    const Cond fits = boxes.rank() == 2 ? eq(boxes.size(0), count) && eq(boxes.size(1), 4) : Cond(false);
    op.require(fits || (eq(count, 0) && eq(boxes.count(), 0)),
               "there must be four coordinates and an image for each box");
  }
  rules::require_indices(op, images, image[0], rules::NegativeIndex::Fails);
  return {DType::Float32, resampled(op, image, count, 3)};
}

Tensor colours(Op& op) {
  const Tensor& x = op.input(0);
  if (has_rank_at_least(op, x, op.node().op.starts_with("Adjust") ? 3 : 1))
    op.require_equal(x.size(-1), 3, "the image must have three channels");
  return x.like();
}

/// DecodeJpeg and DecodePng take any format, and give one frame of it.
Tensor decode_image(Op& op) {
  op.sizes(op.input(0), 0, "the file's contents");
  const int64_t channels = op.integer("channels", 0);
  op.data_condition("the input is an image file");
  return {type_attribute(op, "dtype", DType::UInt8),
          Shape{op.data_size("height", std::nullopt, 1), op.data_size("width", std::nullopt, 1),
                channels > 0 ? channels : op.data_size("channels", 4, 1)}};
}

Tensors suppress(Op& op) {
  const Shape boxes = op.sizes(op.input(0), 2, "the boxes");
  op.require_equal(boxes[1], 4, "a box must have four coordinates");
  const Expr count =
      op.require_equal(boxes[0], op.sizes(op.input(1), 1, "the scores")[0], "each box must have a score");
  const Expr limit = op.element(op.input(2), "the most boxes");
  op.require(ge(limit, 0), "the most boxes must not be negative");
  const Expr kept = rules::count_kept_boxes(op, 1, count, limit);

  const bool padded = op.flag("pad_to_max_output_size");
  const Shape shape{padded ? limit : kept};
  Tensors results{rules::indices_below(DType::Int32, shape, padded ? max(count, 1) : count)};
  if (op.node().op == "NonMaxSuppressionV5") results.emplace_back(op.input(1).dtype, shape);
  results.push_back(Tensor::scalar(DType::Int32, kept));
  return results;
}

Tensors suppress_per_class(Op& op) {
  const Shape boxes = op.sizes(op.input(0), 4, "the boxes");
  const Shape scores = op.sizes(op.input(1), 3, "the scores");
  const Expr batch = op.require_equal(boxes[0], scores[0], "boxes and scores must have one batch");
  op.require_equal(boxes[1], scores[1], "each box must have scores");
  op.require(eq(boxes[2], 1) || eq(boxes[2], scores[2]), "there must be one box for all classes, or one for each");
  op.require_equal(boxes[3], 4, "a box must have four coordinates");
  const Expr per_class = op.element(op.input(2), "the most boxes of a class");
  const Expr total = op.element(op.input(3), "the most boxes");
  op.require(ge(per_class, 1) && ge(total, 1), "the most boxes must be positive");
  const Expr count = op.flag("pad_per_class") ? min(total, per_class * scores[2]) : total;
  const Tensor each(DType::Float32, Shape{batch, count});
  return {{DType::Float32, Shape{batch, count, 4}},
          each,
          each,
          rules::indices_below(DType::Int32, Shape{batch}, count + 1)};
}

}  // namespace

void add_image_ops(Operators& ops) {
  ops.add("ResizeBilinear ResizeBicubic ResizeArea ResizeNearestNeighbor", resize, {.layout = image_layout});
  ops.add("ScaleAndTranslate", resize);
  ops.add("CropAndResize", crop_and_resize, {.layout = image_layout});
  ops.add("RGBToHSV HSVToRGB AdjustHue AdjustSaturation", colours);
  ops.add("AdjustContrastv2", keeps_shape<3>);
  ops.add("DecodeJpeg DecodePng", decode_image);
  ops.add("NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionV4 NonMaxSuppressionV5",
          suppress);
  ops.add("CombinedNonMaxSuppression", suppress_per_class);
}

}  // namespace sw::tensorflow
