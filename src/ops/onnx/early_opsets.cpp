// Operators as they were before opset 7. ONNX Runtime has no kernel for these, so the rules follow the text.
#include <algorithm>

#include "ops/onnx/decoding.h"
#include "ops/rules/assembling.h"
#include "ops/rules/elementwise.h"
#include "ops/rules/reshaping.h"
#include "support/words.h"

namespace sw::onnx {
namespace {

/// Only the second operand broadcasts, and only if asked to. `axis` says where its axes begin among the first's.
Tensor aligned_second_operand(Op& op) {
  const Tensor& a = op.input(0);
  const Tensor& b = op.input(1);
  const std::optional<int64_t> axis = op.find<int64_t>("axis");
  const bool broadcasts = op.flag("broadcast");
  if (!a.ranked() || !b.ranked()) return Tensor::unranked(b.dtype);
  if (!broadcasts) op.require_shape(&b, a.sizes(), "the second operand");
  Shape shape = b.sizes();
  if (broadcasts && axis && b.rank() > 0)
    shape.resize(static_cast<size_t>(std::max(b.rank(), a.rank() - op.normalize_axis(*axis, a.rank()))), 1);
  Tensor aligned = b.reshaped(shape);
  rules::require_broadcasts_to(op, &aligned, a.sizes(), "the second operand");
  return aligned;
}

template <rules::Binary kOp>
Tensor one_way_binary(Op& op) {
  return rules::binary(op, kOp, op.input(0), aligned_second_operand(op));
}

Tensor gemm_with_whole_bias(Op& op) {
  Tensor result = gemm(op);
  if (!op.flag("broadcast")) op.require_shape(&op.input(2), result.sizes(), "the bias");
  return result;
}

Tensor reshape_by_attribute(Op& op) {
  const auto shape = op.attr<IntList>("shape");
  return rules::reshape(op, op.input(0), Exprs(shape.begin(), shape.end()), rules::Zero::CopiesSize,
                        rules::WildcardOverZero::Fails);
}

Tensor concat_along_channels(Op& op) {
  return rules::concat(op, op.inputs(), op.integer("axis", 1), rules::EmptyInputs::MustAgree);
}

Tensors normalization_by_channel(Op& op) {
  if (op.flag("spatial", true)) return batch_normalization(op);
  return {op.unchecked(op.inputs().front()->like(), "the text does not settle the shape of the parameters")};
}

}  // namespace

void add_early_ops(OpTable::Domain onnx) {
  using enum rules::Binary;
  onnx.add("Add", Since{1}, one_way_binary<Add>);
  onnx.add("And", Since{1}, one_way_binary<And>);
  onnx.add("Div", Since{1}, one_way_binary<TruncDiv>);
  onnx.add("Equal", Since{1}, one_way_binary<Equal>);
  onnx.add("Greater", Since{1}, one_way_binary<Greater>);
  onnx.add("Less", Since{1}, one_way_binary<Less>);
  onnx.add("Mul", Since{1}, one_way_binary<Mul>);
  onnx.add("Or", Since{1}, one_way_binary<Or>);
  onnx.add("Pow", Since{1}, one_way_binary<Opaque>);
  onnx.add("Sub", Since{1}, one_way_binary<Sub>);
  onnx.add("Xor", Since{1}, one_way_binary<Xor>);
  onnx.add("BatchNormalization", Since{1}, normalization_by_channel);
  onnx.add("Clip", Since{1}, same_as_input);
  onnx.add("Concat", Since{1}, concat_along_channels);
  onnx.add("Dropout", Since{1}, [](Op& op) { return Tensors(2, op.input(0).like()); }, Trait::Impure);
  onnx.add("Gemm", Since{1}, gemm_with_whole_bias);
  onnx.add("InstanceNormalization", Since{1}, instance_normalization);
  onnx.add("Reshape", Since{1}, reshape_by_attribute);
  for (const std::string_view name : words("Max Mean Min Sum"))
    onnx.add(name, Since{1}, [](Op& op) {
      for (const Tensor* input : op.inputs(1))
        if (op.input(0).ranked()) op.require_shape(input, op.input(0).sizes(), "each input");
      return op.input(0).like();
    });
}

}  // namespace sw::onnx
