// Reading ONNX's attributes, and the inputs that later versions put in their place.
#pragma once

#include "analysis/axis_use.h"
#include "analysis/op_table.h"
#include "ops/rules/linear.h"
#include "ops/rules/windows.h"

namespace sw::onnx {

/// Each adds one family of default-domain operators.
void add_math_ops(OpTable::Domain onnx);
void add_tensor_ops(OpTable::Domain onnx);
void add_indexing_ops(OpTable::Domain onnx);
void add_network_ops(OpTable::Domain onnx);
void add_resizing_ops(OpTable::Domain onnx);
void add_quantization_ops(OpTable::Domain onnx);
void add_container_ops(OpTable::Domain onnx);
void add_control_flow_ops(OpTable::Domain onnx);
void add_early_ops(OpTable::Domain onnx);
/// Once the rules are there.
void list_harmless(OpTable& table);

/// The opset from which GroupNormalization has a scale for each channel, and not for each group.
inline constexpr int64_t kGroupsScaleEachChannel = 21;

/// A list of integers that is the attribute `name` in older versions and input `index` in newer ones.
struct IntegerList {
  bool is_given = false;
  std::optional<Exprs> elements;  ///< Absent if not given, or if even their number is unknown.

  /// The elements, if each is a known number.
  std::optional<Ints> numbers() const { return elements ? as_numbers(*elements) : std::nullopt; }
};
IntegerList integer_list(Op& op, std::string_view name, int index);
IntegerList integer_list(const NodeView& node, std::string_view name, int index);
/// The elements of an input that must be a vector of integers.
std::optional<Exprs> integer_vector(Op& op, int index);

/// Some kernels take an input that is left off the end of the list, but not one with an empty name.
void expect_no_blank_input(Op& op, int index);
/// Those with a list of outputs need each to have a name.
void expect_every_output(Op& op);

/// The dtype that an attribute names, or `fallback` if there is none.
DType dtype_attribute(const Op& op, std::string_view name, DType fallback);

/// `kernel_shape`, `strides`, `dilations`, `pads` and `auto_pad`, as any window has them.
rules::Sliding window_attributes(const Op& op);
/// The same, held to what the runtime's kernels for each kind take.
rules::Sliding convolution_attributes(Op& op);
rules::Sliding transposed_attributes(Op& op);
rules::Sliding pool_attributes(Op& op);
/// A scale or zero point of a product's second matrix: one for all, or one for each column.
void require_column_parameter(Op& op, const Tensor* parameter, const Tensor& matrix);
/// A float input, if present, has one element that lies between 0 and 1.
enum class Top : uint8_t { Included, Excluded };
void require_fraction(Op& op, const Tensor* input, Top top, std::string_view what);
/// Leaves the node unchecked unless a regular expression is plainly one that RE2 compiles.
void check_pattern(Op& op, std::string_view pattern);

/// Rules that other domains use as they are.
Tensor same_as_input(Op& op);
Tensors batch_normalization(Op& op);
Tensor instance_normalization(Op& op);
Tensor gemm(Op& op);
Tensor matmul(Op& op, const Tensor& a, const Tensor& b, DType dtype, rules::Transposed transposed = {});
Tensor pad(Op& op);
Tensor slice(Op& op);
Tensor trilu(Op& op);
Tensor grid_sample(Op& op);
Tensor quantized_convolution(Op& op, const Tensor& x);
Tensor gather_nd(Op& op);
Tensor quantize_linear(Op& op);
Tensor dequantize_linear(Op& op);
/// The result, and the mean and inverse deviation, which have size 1 on the normalized axes.
Tensors layer_normalization(Op& op);

/// Likewise for what they do along their axes.
AxisUse convolution_axes(const AxisQuery& q);
AxisUse pool_axes(const AxisQuery& q);
AxisUse gemm_axes(const AxisQuery& q);
AxisUse matmul_axes(const AxisQuery& q);
AxisUse pad_axes(const AxisQuery& q);
AxisUse slice_axes(const AxisQuery& q);
AxisUse trilu_axes(const AxisQuery& q);
AxisUse gather_nd_axes(const AxisQuery& q);
AxisUse quantization_axes(const AxisQuery& q);
AxisUse layer_normalization_axes(const AxisQuery& q);
AxisUse recurrent_axes(const AxisQuery& q);
AxisUse grid_sample_axes(const AxisQuery& q);

}  // namespace sw::onnx
