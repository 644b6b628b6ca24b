// Sequences and optionals.
#include "analysis/codes.h"
#include "ops/onnx/decoding.h"
#include "ops/rules/assembling.h"
#include "ops/rules/sequences.h"

namespace sw::onnx {
namespace {

std::optional<Expr> position(Op& op, int index) {
  const Tensor* input = op.optional_input(index);
  if (input && input->static_count() > 1) {
    op.unchecked("there are several positions");
    return op.unknown_size(Bounds());
  }
  return input ? std::optional(op.element(*input, "the position")) : std::nullopt;
}

Tensor sequence_construct(Op& op) {
  Tensors items;
  for (const Tensor* input : op.inputs()) items.push_back(*input);
  return rules::make_sequence(op, op.common_type(op.inputs()), std::move(items));
}

Tensor split_to_sequence(Op& op) {
  const Tensor& x = op.input(0);
  const int64_t axis = op.integer("axis", 0);
  const Tensor* split = op.optional_input(1);
  const bool keep_axis = op.flag("keepdims", true);
  if (!split) return keep_axis ? rules::split_into_chunks(op, x, axis, 1) : rules::unstack_to_sequence(op, x, axis);

  const auto unknown = [&](std::string_view why) {
    return op.unchecked(rules::uniform_sequence(op, op.unknown_size(), Tensor::unranked(x.dtype)), why);
  };
  if (split->ranked() && split->rank() == 0) {
    // The text ignores `keepdims` here. ONNX Runtime drops the axis, and so needs pieces of size 1.
    const Expr chunk = op.element(*split, "the size of a piece");
    if (keep_axis) return rules::split_into_chunks(op, x, axis, chunk);
    op.warn(Code::RuntimeDiffers, "ONNX Runtime applies keepdims=0 although the sizes are given");
    return chunk == 1 ? rules::unstack_to_sequence(op, x, axis) : unknown("runtimes differ on keepdims=0 with sizes");
  }
  const std::optional<Exprs> sizes = op.elements(*split);
  if (!sizes) return rules::split_into_pieces(op, x, axis, *split);
  return rules::make_sequence(op, x.dtype, rules::split(op, x, axis, *sizes));
}

DType element_type(const Annotation* type) {
  while (type && type->container != Container::None) type = type->element;
  return type ? type->dtype : DType::Unknown;
}

Tensor optional(Op& op) {
  const Tensor* input = op.optional_input(0);
  if (!input) return Tensor::holding({Container::Optional, 0, element_type(op.attr<const Annotation*>("type"))});
  return Tensor::holding(
      {Container::Optional, 1, input->contents ? input->contents->dtype : input->dtype, Tensors{*input}});
}

/// Null for a plain tensor or sequence, which stands for an optional that holds it.
const Contents* as_optional(const Tensor& x) {
  return x.contents && x.contents->container == Container::Optional ? x.contents.get() : nullptr;
}

Tensor optional_has_element(Op& op) {
  const Tensor* input = op.optional_input(0);
  if (!input) return Tensor::scalar(DType::Bool, 0);
  if (const Contents* held = as_optional(*input)) return Tensor::scalar(DType::Bool, held->length);
  return input->contents || input->dtype != DType::Unknown ? Tensor::scalar(DType::Bool, 1) : Tensor(DType::Bool, {});
}

Tensor optional_get_element(Op& op) {
  const Contents* held = as_optional(op.input(0));
  if (!held) return op.input(0);
  op.require(ge(held->length, 1), "the optional must hold a value");
  return held->items && !held->items->empty() ? held->items->front() : Tensor();
}

}  // namespace

void add_container_ops(OpTable::Domain onnx) {
  onnx.add("SequenceEmpty", Since{11},
           [](Op& op) { return rules::make_sequence(op, dtype_attribute(op, "dtype", DType::Float32), {}); });
  onnx.add("SequenceConstruct", Since{11}, sequence_construct);
  onnx.add("SplitToSequence", Since{11}, split_to_sequence);
  onnx.add("SequenceLength", Since{11},
           [](Op& op) { return Tensor::scalar(DType::Int64, rules::contents_of(op, op.input(0)).length); });
  onnx.add("SequenceAt", Since{11},
           [](Op& op) { return rules::sequence_at(op, op.input(0), position(op, 1).value_or(0)); });
  onnx.add("SequenceInsert", Since{11},
           [](Op& op) { return rules::sequence_insert(op, op.input(0), op.input(1), position(op, 2)); });
  onnx.add("SequenceErase", Since{11}, [](Op& op) { return rules::sequence_erase(op, op.input(0), position(op, 1)); });
  onnx.add("ConcatFromSequence", Since{11}, [](Op& op) {
    return rules::concat_sequence(op, op.input(0), op.attr<int64_t>("axis"), op.flag("new_axis"));
  });
  onnx.add("Optional", Since{15}, optional);
  onnx.add("OptionalHasElement", Since{15}, optional_has_element);
  onnx.add("OptionalGetElement", Since{15}, optional_get_element);
}

}  // namespace sw::onnx
