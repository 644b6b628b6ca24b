// Operators that the optimizer writes for GPUs. With no CPU kernel to decide which sizes are valid, each
// gets its documented shapes and is unchecked.
#include "ops/microsoft/families.h"

namespace sw::microsoft {
namespace {

Tensor like_input(Op& op) { return op.unchecked(op.input(0).like(), kNoCpuKernel); }

/// One half of the last axis gates the other.
Tensor bias_split_gelu(Op& op) {
  Shape shape = op.sizes(op.input(0), 3, "the input");
  shape[2] = floor_div(shape[2], 2);
  return op.unchecked({op.input(0).dtype, shape}, kNoCpuKernel);
}

/// Takes `[tokens, hidden]`, with no padding between sequences. With a latent cache, the values are the first
/// `v_head_size` channels of the keys, and have no cache of their own.
Tensors paged_attention(Op& op) {
  Shape shape = op.sizes(op.input(0), 2, "the queries");
  const Expr heads = head_count(op);
  if (!op.optional_input(1)) shape[1] = heads * floor_div(shape[1], heads + 2 * head_count(op, "kv_num_heads"));
  if (const int64_t width = op.integer("v_head_size", 0); width > 0) shape[1] = heads * width;
  Tensors outputs{op.unchecked({op.input(0).dtype, shape}, kNoCpuKernel), op.input(3).like()};
  if (op.text("kv_cache_layout", "SEPARATE") != "LATENT") outputs.push_back(op.input(4).like());
  return outputs;
}

Tensor packed_attention(Op& op) {
  const IntList stated = op.integers("qkv_hidden_sizes");
  const Expr hidden = stated.size() == 3 ? max(stated[2], 0) : floor_div(op.sizes(op.input(1), 2, "the weights")[1], 3);
  return op.unchecked({op.input(0).dtype, {op.sizes(op.input(0), 2, "the input")[0], hidden}}, kNoCpuKernel);
}

Tensor packed_multi_head_attention(Op& op) {
  if (const Tensor* values = op.optional_input(2)) return op.unchecked(values->like(), kNoCpuKernel);
  const Shape packed = op.sizes(op.input(0), 4, "the packed queries");
  return op.unchecked({op.input(0).dtype, {packed[0], packed[1] * packed[3]}}, kNoCpuKernel);
}

Tensors remove_padding(Op& op) {
  const Shape input = op.sizes(op.input(0), 3, "the input");
  op.unchecked(kNoCpuKernel);
  return {{op.input(0).dtype, {op.data_size("tokens", input[0] * input[1]), input[2]}},
          {DType::Int32, {input[0], input[1]}},
          {DType::Int32, {input[0] + 1}},
          {DType::Int32, Shape{1}}};
}

Tensor restore_padding(Op& op) {
  Shape shape = op.sizes(op.input(1), 2, "the token offsets");
  shape.push_back(op.sizes(op.input(0), 2, "the input")[1]);
  return op.unchecked({op.input(0).dtype, shape}, kNoCpuKernel);
}

Tensor relative_position_bias(Op& op) {
  const Shape shape{1, op.sizes(op.input(0), 2, "the table")[1], op.element(op.input(1), "the query length"),
                    op.element(op.input(2), "the key length")};
  op.require(ge(shape[2], 0) && ge(shape[3], 0), "the lengths must not be negative");
  return op.unchecked({op.input(0).dtype, shape}, kNoCpuKernel);
}

Tensor gated_relative_position_bias(Op& op) {
  Shape shape = op.sizes(op.input(2), 4, "the relative positions");
  const Tensor* offsets = op.optional_input(6);
  shape[0] = offsets ? op.sizes(*offsets, 2, "the token offsets")[0] : op.sizes(op.input(0), 3, "the queries")[0];
  return op.unchecked({op.input(0).dtype, shape}, kNoCpuKernel);
}

}  // namespace

void add_gpu_only(OpTable& table) {
  OpTable::Domain ms = table.domain(kDomain);
  for (const char* name : {"BiasAdd", "BiasSoftmax", "GroupNorm", "LongformerAttention"})
    ms.add(name, Since{1}, like_input);
  ms.add(
      "BiasDropout", Since{1}, [](Op& op) { return Tensors{like_input(op), op.input(0).like(DType::Bool)}; },
      Trait::Impure);
  ms.add("BiasSplitGelu", Since{1}, bias_split_gelu);
  ms.add("GemmaRotaryEmbedding", Since{1},
         [](Op& op) { return Tensors(2, op.unchecked(op.input(1).like(), kNoCpuKernel)); });
  ms.add("SkipGroupNorm", Since{1}, [](Op& op) { return Tensors(2, like_input(op)); });
  ms.add("GatedRelativePositionBias", Since{1}, gated_relative_position_bias);
  ms.add("PackedAttention", Since{1}, packed_attention);
  ms.add("PackedMultiHeadAttention", Since{1}, packed_multi_head_attention);
  ms.add("PagedAttention", Since{1}, paged_attention);
  ms.add("RelativePositionBias", Since{1}, relative_position_bias);
  ms.add("RemovePadding", Since{1}, remove_padding);
  ms.add("RestorePadding", Since{1}, restore_padding);
}

}  // namespace sw::microsoft
