// The costs of ONNX Runtime's own operators. A fused operator counts as the operators that it stands for.
#include "ops/onnx/costs.h"

#include "ops/microsoft/families.h"

namespace sw::microsoft {
namespace {

Expr heads_of(const CostQuery& q) { return max(q.node.integer("num_heads", 1), 1); }

/// Over the batch and all heads.
Expr query_rows(const CostQuery& q) { return q.result_size(0) * q.result_size(1) * heads_of(q); }

/// With a transposed batch, the operand is `[rows, batch..., columns]`.
Work fused_matmul_cost(const CostQuery& q) {
  const bool is_transposed = q.node.flag("transA") && q.sizes(0).size() > 1;
  const int rows = q.node.flag("transBatchA") ? 0 : -2;
  return costs::products(q, q.size(0, is_transposed ? rows : -1));
}

/// An activation follows the product.
template <CostRule kProduct>
Work activated(const CostQuery& q) {
  Work work = kProduct(q);
  if (!q.node.text("activation", "").empty()) work.other += q.result_count();
  return work;
}

/// Input 3 is added to the result.
Work fused_conv_cost(const CostQuery& q) {
  Work work = activated<costs::convolution<>>(q);
  work.other += q.count(3);
  return work;
}

/// One matrix projects the input to queries, keys and values.
template <int kPast>
Work projected_attention_cost(const CostQuery& q) {
  if (q.node.flag("past_present_share_buffer")) throw Uncountable("how full the cache is depends on data");
  const Expr tokens = q.size(0, 0) * q.size(0, 1);
  const Expr query_size = floor_div(q.size(1, 1) - q.result_size(2), 2);
  const Expr keys = q.size(0, 1) + (q.node.has_input(kPast) ? q.size(kPast, 3) : 0);
  Work work = costs::attention(tokens * query_size, q.result_count(), query_rows(q), keys);
  work.macs += tokens * q.count(1);
  work.other += tokens * q.size(1, 1);
  return work;
}

/// Keys are `[batch, length, ...]` or `[batch, heads, length, width]`. If they are omitted, the queries hold them.
Work multi_head_cost(const CostQuery& q) {
  constexpr int kPastKeys = 6;
  constexpr int kPastLength = 8;
  if (q.node.has_input(kPastLength)) throw Uncountable("how full the cache is depends on data");
  const bool has_keys = q.node.has_input(1);
  const Expr fresh = has_keys ? q.size(1, q.sizes(1).size() == 4 ? 2 : 1) : q.size(0, 1);
  const Expr keys = fresh + (q.node.has_input(kPastKeys) ? q.size(kPastKeys, 2) : 0);
  return costs::attention(has_keys ? q.count(0) : q.result_count(), q.result_count(), query_rows(q), keys);
}

/// Input 6 is the length of the longest sequence, cache included.
Work group_query_cost(const CostQuery& q) {
  const std::optional<Exprs> total = q.node.elements(6);
  if (!total || total->size() != 1) throw Uncountable("the total length is unknown");
  return costs::attention(q.result_count(), q.result_count(), query_rows(q), total->front());
}

/// Each token takes the weights of `k` experts, and reads no others.
Work experts_cost(const CostQuery& q) {
  const Expr chosen = q.size(1, 0) * q.node.integer("k", 1);
  Work work;
  for (const int input : {2, 4, 6}) {
    if (!q.node.has_input(input)) continue;
    const Expr weights = q.size(input, 1) * q.size(input, 2);
    work.macs += chosen * weights;
    work.reads.push_back({input, min(chosen, q.size(input, 0)) * weights});
  }
  return work;
}

/// The tables of words, positions and segments each give one row to a token.
Work embedding_cost(const CostQuery& q) {
  Work work = costs::per_result<9>(q);
  for (const int table : {2, 3, 4}) work.reads.push_back({table, q.result_count()});
  return work;
}

/// The skipped input is added first.
template <CostRule kNormalization>
Work with_skip(const CostQuery& q) {
  Work work = kNormalization(q);
  work.other += q.result_count();
  return work;
}

Work quantized_gather_cost(const CostQuery& q) {
  const Expr results = q.result_count();
  const bool is_packed = q.node.input(0).dtype == DType::UInt8;
  const Expr blocks = ceil_div(results, max(q.node.integer("block_size", 128), 1));
  const Expr codes = is_packed ? ceil_div(results * q.node.integer("bits", 4), 8) : results;
  return {.other = 2 * results, .reads = {{0, codes}, {2, blocks}, {3, blocks}}};
}

void add_fused_product_costs(OpTable::Domain ms) {
  costs::set(ms, {"FusedMatMul", "FusedMatMulActivation", "TransposeMatMul"}, activated<fused_matmul_cost>);
  costs::set(ms, {"FusedGemm", "GemmFloat8"}, activated<onnx::gemm_cost<>>);
  costs::set(ms, {"CDist", "MatMulBnb4", "MatMulFpQ4", "MatMulInteger16"}, costs::matmul<>);
  ms.set_cost("DynamicQuantizeMatMul", costs::matmul<4>);
  ms.set_cost("GemmFastGelu", costs::matmul<2>);
  ms.set_cost("MatMulIntegerToFloat", costs::matmul<6>);
  ms.set_cost("MatMulNBits", costs::matmul<5>);
  ms.set_cost("QGemm", onnx::gemm_cost<6>);
  ms.set_cost("MoE", experts_cost);
  costs::set(ms, {"FusedConv", "NhwcConv", "NhwcFusedConv"}, fused_conv_cost);
  ms.set_cost("QLinearConv", costs::convolution<3, 8>);
  ms.set_cost("ConvTransposeWithDynamicPads", costs::transposed_convolution<0, 1, 3>);
  ms.set_cost("DynamicQuantizeLSTM", onnx::recurrent_cost<4>);
  ms.set_cost("Attention", projected_attention_cost<4>);
  ms.set_cost("QAttention", projected_attention_cost<8>);
  ms.set_cost("MultiHeadAttention", multi_head_cost);
  ms.set_cost("GroupQueryAttention", group_query_cost);
}

void add_other_costs(OpTable::Domain ms) {
  costs::set(ms, {"MaxpoolWithMask", "NhwcMaxPool", "QLinearAveragePool"}, onnx::pool_cost);
  costs::set(ms,
             {"MurmurHash3", "QLinearAdd", "QLinearLeakyRelu", "QLinearMul", "QLinearSigmoid", "QLinearWhere", "Range"},
             costs::per_result<>);
  costs::set(ms, {"BiasAdd", "BiasGelu", "DequantizeLinear", "QLinearConcat", "QuantizeLinear"}, costs::per_result<2>);
  costs::set(ms, {"BiasSoftmax", "QLinearSoftmax"}, costs::softmax);
  costs::set(ms, {"QLinearGlobalAveragePool", "Unique"}, costs::per_input<>);
  costs::set(ms, {"EmbedLayerNormalization", "QEmbedLayerNormalization"}, embedding_cost);
  costs::set(ms, {"SkipGroupNorm", "SkipLayerNormalization"}, with_skip<costs::normalization>);
  costs::set(ms, {"Pad", "RemovePadding", "RestorePadding", "Trilu", "UnfoldTensor"}, costs::copies);
  ms.set_cost("SkipSimplifiedLayerNormalization", with_skip<costs::rms_normalization>);
  ms.set_cost("GroupNorm", costs::normalization);
  ms.set_cost("BiasSplitGelu", costs::per_input<2>);
  ms.set_cost("RotaryEmbedding", costs::per_input<3>);
  ms.set_cost("CropAndResize", costs::bilinear);
  ms.set_cost("GridSample", onnx::grid_sample_cost);
  ms.set_cost("ExpandDims", costs::none);
  ms.set_cost("GatherND", costs::picks);
  ms.set_cost("GatherBlockQuantized", quantized_gather_cost);
}

}  // namespace

void add_costs(OpTable& table) {
  add_fused_product_costs(table.domain(kDomain));
  add_other_costs(table.domain(kDomain));

  OpTable::Domain blocked = table.domain("com.microsoft.nchwc");
  blocked.set_cost("Conv", fused_conv_cost);
  costs::set(blocked, {"AveragePool", "MaxPool"}, onnx::pool_cost);
  costs::set(blocked, {"GlobalAveragePool", "GlobalMaxPool"}, costs::per_input<>);
  costs::set(blocked, {"ReorderInput", "ReorderOutput", "Upsample"}, costs::copies);
}

}  // namespace sw::microsoft
