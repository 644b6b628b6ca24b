#include "ops/onnx/decoding.h"

#include <algorithm>

#include "ops/rules/conditions.h"
#include "ops/rules/elements.h"

namespace sw::onnx {

IntegerList integer_list(Op& op, std::string_view name, int index) {
  if (const Tensor* input = op.optional_input(index)) return {true, op.elements(*input)};
  const std::optional<IntList> attribute = op.find<IntList>(name);
  return attribute ? IntegerList{true, Exprs(attribute->begin(), attribute->end())} : IntegerList();
}

IntegerList integer_list(const NodeView& node, std::string_view name, int index) {
  if (node.has_input(index)) return {true, node.elements(index)};
  const std::optional<Ints> attribute = node.integers(name);
  return attribute ? IntegerList{true, Exprs(attribute->begin(), attribute->end())} : IntegerList();
}

std::optional<Exprs> integer_vector(Op& op, int index) {
  const Tensor& input = op.input(index);
  op.expect(!input.ranked() || input.rank() <= 1, "input {} must be a vector, not of rank {}", index,
            input.ranked() ? input.rank() : 0);
  op.expect(input.dtype == DType::Unknown || is_integer(input.dtype), "input {} must hold integers, not {}", index,
            input.dtype);
  return op.elements(input);
}

void expect_no_blank_input(Op& op, int index) {
  rules::expect_for_runtime(op, index >= op.input_count() || op.optional_input(index),
                            "the last input must not be blank");
}

void expect_every_output(Op& op) {
  for (int i = 0; i < op.output_count(); ++i)
    rules::expect_for_runtime(op, op.has_output(i), "each output must have a name");
}

DType dtype_attribute(const Op& op, std::string_view name, DType fallback) {
  const int64_t code = op.integer(name, 0);

  return code == 0 ? fallback : dtype_from_onnx(code);
}

rules::Sliding window_attributes(const Op& op) {
  rules::Sliding sliding{Ints(op.integers("kernel_shape")), Ints(op.integers("strides")),
                         Ints(op.integers("dilations")), Ints(op.integers("pads"))};
  const std::string_view mode = op.text("auto_pad", "NOTSET");
  if (mode == "VALID")
    sliding.auto_pad = rules::AutoPad::Valid;
  else if (mode == "SAME_UPPER")
    sliding.auto_pad = rules::AutoPad::SameUpper;
  else if (mode == "SAME_LOWER")
    sliding.auto_pad = rules::AutoPad::SameLower;
  else
    op.expect(mode == "NOTSET" || mode.empty(), "auto_pad cannot be {}", quote(mode));
  return sliding;
}

rules::Sliding transposed_attributes(Op& op) {
  rules::Sliding sliding = window_attributes(op);
  rules::expect_for_runtime(op, sliding.auto_pad == rules::AutoPad::Explicit || !op.raw_attribute("pads"),
                            "auto_pad and pads must not both be given");
  return sliding;
}

rules::Sliding convolution_attributes(Op& op) {
  rules::Sliding sliding = transposed_attributes(op);
  const bool is_same = sliding.auto_pad == rules::AutoPad::SameUpper || sliding.auto_pad == rules::AutoPad::SameLower;
  const bool is_dilated = std::ranges::any_of(sliding.dilations.span(), [](int64_t step) { return step != 1; });
  rules::expect_for_runtime(op, !is_same || !is_dilated, "a convolution with SAME padding must not be dilated");
  return sliding;
}

// ONNX Runtime's arithmetic, which differs from the text in its rounding and in ignoring dilations.
rules::Sliding pool_attributes(Op& op) {
  rules::Sliding sliding = window_attributes(op);
  const size_t axes = sliding.kernel.size();
  rules::expect_for_runtime(op, axes <= 3, "a pool must have at most 3 spatial axes");
  bool pads_fit = sliding.pads.empty() || sliding.pads.size() == 2 * axes;
  for (size_t i = 0; pads_fit && i < sliding.pads.size(); ++i) pads_fit = sliding.pads[i] < sliding.kernel[i % axes];
  rules::expect_for_runtime(op, pads_fit, "each pad must be smaller than the kernel");
  sliding.rounding = op.integer("ceil_mode", 0) == 1 ? rules::Rounding::Ceil : rules::Rounding::Truncate;
  sliding.least_output = 0;
  sliding.same_ignores_dilation = true;
  return sliding;
}

void require_fraction(Op& op, const Tensor* input, Top top, std::string_view what) {
  if (!input) return;
  rules::require_single(op, input, what);
  const std::optional<std::vector<Real>> values = input->real_values();
  const std::optional<double> value = values && values->size() == 1 ? values->front().constant() : std::nullopt;
  if (!value) return op.data_condition(format("{} lies between 0 and 1", what));
  if (*value < 0 || *value > 1 || (*value == 1 && top == Top::Excluded))
    rules::expect_for_runtime(op, false, format("{} must lie between 0 and 1", what));
}

Tensor same_as_input(Op& op) { return op.input(0).like(); }

}  // namespace sw::onnx
