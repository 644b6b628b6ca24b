// Operators on images, beyond convolution and pooling.
#include <algorithm>

#include "ops/onnx/decoding.h"
#include "ops/onnx/layouts.h"
#include "ops/onnx/specialist/families.h"
#include "ops/rules/axes.h"
#include "ops/rules/conditions.h"
#include "ops/rules/elements.h"
#include "ops/rules/regions.h"
#include "ops/rules/windows.h"

namespace sw {
namespace {

using namespace rules;

/// An input whose elements are sizes. Absent, and the node unchecked, if their number is unknown.
std::optional<Shape> sizes_input(Op& op, int index) {
  expect_rank(op, &op.input(index), 1, "a list of sizes");
  std::optional<Shape> sizes = op.elements(op.input(index));
  if (!sizes) {
    op.unchecked("the length of a shape is unknown");
    return std::nullopt;
  }
  for (const Expr size : *sizes) op.require(ge(size, 0), "a size must not be negative");
  return sizes;
}

Tensor affine_grid(Op& op) {
  const Tensor& theta = op.input(0);
  std::optional<Shape> shape = sizes_input(op, 1);
  if (!shape) return Tensor::unranked(theta.dtype);
  const int64_t axes = std::ssize(*shape) - 2;
  op.expect(axes == 2 || axes == 3, "the size must have 4 or 5 elements, not {}", shape->size());
  presume_shape(op, &theta, {shape->front(), axes, axes + 1}, "the batch of matrices");
  shape->erase(shape->begin() + 1);
  for (const Expr size : shape->span().subspan(1)) op.require(ge(size, 1), "the grid must not be empty");
  shape->push_back(axes);
  return {theta.dtype, *shape};
}

Tensor roi_align(Op& op) {
  const int64_t height = op.integer("output_height", 1);
  const int64_t width = op.integer("output_width", 1);
  op.expect(height >= 0 && width >= 0, "the output size must not be negative");
  const Tensor patches = sample_boxes(op, op.input(0), op.input(1), op.input(2), height, width);
  presume_filled(op, {patches.size(1)});
  op.data_condition("the boxes are finite, and none ends before it starts");
  return patches;
}

Tensor max_roi_pool(Op& op) {
  const Shape images = op.sizes(op.input(0), 4, "the input");
  const Shape regions = op.sizes(op.input(1), 2, "the regions");
  const auto pooled = op.attr<IntList>("pooled_shape");
  op.expect(pooled.size() == 2 && pooled[0] > 0 && pooled[1] > 0, "pooled_shape must give two positive sizes");
  expect_for_runtime(op, op.find<float>("spatial_scale").value_or(1) > 0, "spatial_scale must be positive");
  op.require_equal(regions[1], 5, "each region must have a batch index and four coordinates");
  op.require(ge(images[0], 1) || eq(regions[0], 0), "a region needs an image");
  op.data_condition(format("the batch indices lie within 0..{}", images[0] - 1));
  return {op.input(0).dtype, {regions[0], images[1], pooled[0], pooled[1]}};
}

Tensor deform_conv(Op& op) {
  const Tensor& x = op.input(0);
  const Tensor& filter = op.input(1);
  // Unlike Conv, the runtime rounds toward zero here, and lets the result be empty.
  Sliding sliding = onnx::window_attributes(op);
  sliding.rounding = Rounding::Truncate;
  sliding.least_output = 0;
  Tensor result = convolution(op, x, filter, op.optional_input(3), sliding, op.integer("group", 1), x.dtype);
  const Expr groups = op.integer("offset_group", 1);
  const Tensor& offsets = op.input(2);
  const Tensor* mask = op.optional_input(4);
  if (!result.ranked() || !x.ranked() || !filter.ranked()) return result;

  expect_rank(op, &x, 4, "the input");
  presume_filled(op, {x.size(1), filter.size(0)});
  require_quotient(op, x.size(1), groups, "the number of channels");
  Shape per_place = result.sizes();
  per_place[1] = groups * product(filter.sizes().span().subspan(2));
  op.require_shape(mask, per_place, "the mask");
  per_place[1] *= result.rank() - 2;
  op.require_shape(&offsets, per_place, "the offsets");
  return result;
}

Tensor col2im(Op& op) {
  const DType type = op.input(0).dtype;
  const Shape columns = op.sizes(op.input(0), 3, "the input");
  const std::optional<Shape> image = sizes_input(op, 1);
  const std::optional<Shape> block = sizes_input(op, 2);
  if (!image || !block) return Tensor::unranked(type);
  op.expect(image->size() == block->size(), "the image and the block must have the same axes");

  const Sliding sliding = onnx::window_attributes(op);
  const int axes = static_cast<int>(image->size());
  Expr blocks = 1;
  for (int axis = 0; axis < axes; ++axis) {
    op.require(ge((*block)[axis], 1), "a block must not be empty");
    const Expr count = window_count((*image)[axis], sliding.window(op, axis, axes, (*block)[axis]), Rounding::Floor);
    unchecked_unless(op, ge(count, 1), "a block fits the image");
    blocks *= count;
  }
  unchecked_unless(op, eq(columns[2], blocks), "the input has a column for each block");
  unchecked_unless(op, divisible(columns[1], product(*block)), "a column holds one block of each channel");
  Shape shape{columns[0], floor_div(columns[1], product(*block))};
  shape.append(*image);
  return {type, shape};
}

Tensor max_unpool(Op& op) {
  const Tensor& x = op.input(0);
  const Sliding sliding = onnx::window_attributes(op);
  const int axes = static_cast<int>(op.attr<IntList>("kernel_shape").size());
  Shape shape = op.sizes(x, axes + 2, "the input");
  op.require_shape(&op.input(1), shape, "the indices");
  presume_filled(op, shape);
  for (int axis = 0; axis < axes; ++axis) {
    const Window window = sliding.window(op, axis, axes, sliding.kernel[axis]);
    Expr& size = shape[axis + 2];
    size = (size - 1) * window.stride + window.kernel - window.pad_before - window.pad_after;
    op.require(ge(size, 1), "the pads must not use up the output");
    expect_for_runtime(op, op.provably(lt(max(window.pad_before, window.pad_after), window.kernel)),
                       "each pad must be smaller than the kernel");
  }
  onnx::expect_no_blank_input(op, 2);
  if (op.optional_input(2)) {
    const std::optional<Shape> given = sizes_input(op, 2);
    if (!given) return Tensor::unranked(x.dtype);
    op.expect(given->size() == shape.size(), "the output shape must have a size for each axis");
    for (const int axis : {0, 1}) op.require_equal((*given)[axis], shape[axis], "the batch and the channels must stay");
    op.require(ge(product(*given), product(shape)), "the output must hold every window");
    shape = *given;
  }
  presume_elements(op, op.input(1), 0, product(shape) - 1, "the indices");
  return {x.dtype, shape};
}

Tensor center_crop_pad(Op& op) {
  const Tensor& x = op.input(0);
  if (!x.ranked()) return op.unranked(x.dtype);
  const std::optional<Exprs> sizes = op.elements(op.input(1));
  const std::optional<IntList> axes = op.find<IntList>("axes");
  expect_rank(op, &op.input(1), 1, "the shape");
  const auto is_size = [&](Expr size) { return op.provably(ge(size, 0)); };
  if (!sizes || !std::ranges::all_of(sizes->span(), is_size))
    return op.unchecked({x.dtype, op.unknown_shape(x.rank())}, "the sizes are unknown, or may be negative");
  op.expect(sizes->size() == (axes ? axes->size() : x.sizes().size()), "the shape must have a size for each axis");
  Shape shape = x.sizes();
  for (int i = 0; i < std::ssize(*sizes); ++i) shape[axes ? op.normalize_axis((*axes)[i], x.rank()) : i] = (*sizes)[i];
  return {x.dtype, shape};
}

Tensor image_decoder(Op& op) {
  op.sizes(op.input(0), 1, "the encoded image");
  op.data_condition("the bytes are an image");
  const Expr height = op.data_size("height", std::nullopt);
  const Expr width = op.data_size("width", std::nullopt);
  return {DType::UInt8, {height, width, op.text("pixel_format", "RGB") == "Grayscale" ? 1 : 3}};
}

/// Its result has stated sizes, so only the batch can be followed.
AxisUse batch_only(const AxisQuery& q) { return q.axis == 0 ? axes::batched<0>(q) : AxisUse(); }

/// The offsets are an image too.
PortLayout deform_conv_layout(const NodeView& node, Port port) {
  return port.is_input(2) ? PortLayout{kChannelsFirst} : onnx::convolution_layout<>(node, port);
}

}  // namespace

/// The modes lost their `bi` in opset 20, which also brought volumes.
Tensor onnx::grid_sample(Op& op) {
  const bool is_recent = op.node().domain.empty() && op.version() >= 20;
  const std::string_view mode = op.text("mode", "nearest");
  const bool is_cubic = mode == (is_recent ? "cubic" : "bicubic");
  expect_for_runtime(op, is_cubic || mode == "nearest" || mode == (is_recent ? "linear" : "bilinear"),
                     "the mode must be one of its opset's");
  Tensor result = rules::grid_sample(op, op.input(0), op.input(1));
  const int rank = result.ranked() ? result.rank() : 4;
  expect_for_runtime(op, rank == 4 || (rank == 5 && is_recent && !is_cubic),
                     "only an image or a volume can be sampled");
  return result;
}

AxisUse onnx::grid_sample_axes(const AxisQuery& q) {
  if (q.input == 0) return q.axis < 2 ? AxisUse::keeps(q.axis) : AxisUse::mixes();
  return q.is(-1) ? AxisUse::mixes() : AxisUse::keeps(q.axis == 0 ? 0 : q.axis + 1);
}

void add_vision_ops(OpTable& table) {
  OpTable::Domain onnx = table.domain("");
  onnx.add("AffineGrid", Since{20}, affine_grid);
  onnx.add("CenterCropPad", Since{18}, center_crop_pad);
  onnx.add("Col2Im", Since{18}, col2im, {.axes = batch_only});
  onnx.add("DeformConv", Since{19}, deform_conv, {.axes = axes::batched<0, 2, 4>, .layout = deform_conv_layout});
  onnx.add("GridSample", Since{16}, onnx::grid_sample, {.axes = onnx::grid_sample_axes, .layout = onnx::image_layout});
  onnx.add("ImageDecoder", Since{20}, image_decoder);
  onnx.add("MaxRoiPool", Since{1}, max_roi_pool, {.layout = onnx::image_layout});
  onnx.add("MaxUnpool", Since{9}, max_unpool, {.layout = onnx::image_layout});
  onnx.add("RoiAlign", Since{10}, roi_align, {.layout = onnx::image_layout});
}

}  // namespace sw
