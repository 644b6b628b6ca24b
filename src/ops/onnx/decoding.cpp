#include "ops/onnx/decoding.h"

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

DType dtype_attribute(const Op& op, std::string_view name, DType fallback) {
  const int64_t code = op.integer(name, 0);
  return code == 0 ? fallback : dtype_from_onnx(code);
}

rules::Sliding convolution_attributes(const Op& op) {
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

// ONNX Runtime's arithmetic, which differs from the text in its rounding and in ignoring dilations.
rules::Sliding pool_attributes(const Op& op) {
  rules::Sliding sliding = convolution_attributes(op);
  sliding.rounding = op.flag("ceil_mode") ? rules::Rounding::Ceil : rules::Rounding::Truncate;
  sliding.least_output = 0;
  sliding.same_ignores_dilation = true;
  return sliding;
}

Tensor same_as_input(Op& op) { return op.input(0).like(); }

}  // namespace sw::onnx
