// The attention family and rotary embedding.
#include "ops/rules/attention.h"

#include <algorithm>

#include "ops/microsoft/families.h"
#include "ops/rules/axes.h"
#include "ops/rules/conditions.h"

namespace sw::microsoft {
namespace {

using namespace rules;

/// Attention also takes a start beside each end, and one flag for a whole row.
enum class MaskForms : uint8_t { Plain, Extended };

/// A vector of lengths, a flag for each key, or a flag for each query and key.
void require_key_mask(Op& op, const Tensor* mask, const Heads& queries, Expr keys, MaskForms forms) {
  if (!mask) return;
  if (!mask->ranked() || mask->rank() == 4) return op.unchecked("the form of the mask is not known to run");
  const Expr batch = queries.batch;
  const Cond extended(forms == MaskForms::Extended);
  if (mask->rank() == 1) {
    op.require(one_of(mask->size(0), {batch, 3 * batch + 2}) || (extended && eq(mask->size(0), 2 * batch)),
               "a mask of lengths must have one for each sequence");
  } else if (mask->rank() == 2) {
    const Cond by_key = eq(mask->size(0), batch) && eq(mask->size(1), keys);
    const Cond by_row = extended && one_of(mask->size(0), {1, batch}) && eq(mask->size(1), 1);
    op.require_of(mask->size(1), keys, by_key || by_row, "the mask must have an entry for each key of each sequence");
  } else {
    op.require_shape(mask, {batch, queries.length, keys}, "the mask");
  }
}

struct Projected {
  DType type;
  const Tensor* mask;
  const Tensor* past;
  const Tensor* score_bias;
};

/// Self-attention that projects its input with one matrix. Keys and values share one cache.
Tensors projected_attention(Op& op, const Projected& node) {
  const Shape input = op.sizes(op.input(0), 3, "the input");
  const Shape weights = op.sizes(op.input(1), 2, "the weights");
  op.require_equal(input[2], weights[0], "the weights must have a row for each feature");
  op.require_shape(op.optional_input(2), {weights[1]}, "the bias");

  const IntList stated = op.integers("qkv_hidden_sizes");
  op.expect(stated.empty() || (stated.size() == 3 && stated[0] == stated[1] && std::ranges::min(stated) >= 0),
            "qkv_hidden_sizes must give three sizes, the first two equal");
  const Expr key_size = stated.empty() ? floor_div(weights[1], 3) : stated[0];
  const Expr value_size = stated.empty() ? key_size : stated[2];
  op.require_equal(weights[1], 2 * key_size + value_size, "the weights must project to queries, keys and values");
  const Expr heads = head_count(op);
  const Heads keys{input[0], heads, input[1], floor_div(key_size, heads)};
  unchecked_unless(op, divisible(key_size, heads) && divisible(value_size, heads), "the heads divide the hidden size");
  presume_filled(op, {input[0], input[1], input[2], key_size});

  const auto cache = [&](Expr length) { return Shape{2, keys.batch, heads, length, keys.width}; };
  const Tensor output(node.type, {input[0], input[1], value_size});
  const Expr past = node.past ? op.sizes(*node.past, 5, "the past state")[3] : 0;
  op.require_shape(node.past, cache(past), "the past state");
  if (op.flag("past_present_share_buffer")) {
    op.unchecked(kNoCpuKernel);
    return {output, {node.type, cache(op.unknown_size())}};
  }
  const Expr total = past + keys.length;
  require_key_mask(op, node.mask, keys, total, MaskForms::Extended);
  require_score_bias(op, node.score_bias, keys, total);
  return {output, {node.type, cache(total)}};
}

Tensors attention(Op& op) {
  return projected_attention(op, {op.input(0).dtype, op.optional_input(3), op.optional_input(4), op.optional_input(5)});
}

/// It writes one step into the cache that it is given.
Tensors decoder_masked_self_attention(Op& op) {
  Tensors outputs = attention(op);
  if (op.flag("past_present_share_buffer")) outputs[1] = op.input(4).like();
  op.unchecked(kNoCpuKernel);
  return outputs;
}

Tensors quantized_attention(Op& op) {
  return projected_attention(op, {op.input(2).dtype, op.optional_input(5), op.optional_input(8), nullptr});
}

Heads keys_or_values(Op& op, const Tensor& tensor, Expr heads, std::string_view what) {
  return tensor.rank() == 4 ? Heads::apart(op, tensor, what) : Heads::packed(op, tensor, heads, what);
}

/// Keys and values that are packed with each other, or with the queries as `[b, s, heads, 3, width]`.
Tensor stacked_attention(Op& op) {
  const Tensor& query = op.input(0);
  if (query.rank() == 5)
    return op.unchecked({query.dtype, {query.size(0), query.size(1), query.size(2) * query.size(4)}}, kNoCpuKernel);
  Shape shape = op.sizes(query, 3, "the queries");
  if (!op.optional_input(1)) shape[2] = floor_div(shape[2], 3);
  return op.unchecked({query.dtype, shape}, kNoCpuKernel);
}

struct MultiHead {
  const Tensor* bias;
  const Tensor* mask;
  const Tensor* score_bias;
  const Tensor* past_keys;
  const Tensor* past_values;
  bool shares_buffer;  ///< The caches have their final length already, and an input says how full they are.
};

Tensors multi_head(Op& op, const MultiHead& node) {
  const DType type = op.input(0).dtype;
  if (!op.input(0).ranked()) return {op.unranked(type)};
  if (!op.optional_input(2)) return {stacked_attention(op)};
  if (!op.input(1).ranked() || !op.input(2).ranked()) return {op.unranked(type)};
  const Heads queries = Heads::packed(op, op.input(0), head_count(op), "the queries");
  const Heads keys = keys_or_values(op, op.input(1), queries.count, "the keys");
  const Heads values = keys_or_values(op, op.input(2), queries.count, "the values");
  op.require_equal(keys.count, queries.count, "queries and keys must have the same number of heads");
  const Heads result = attend(op, queries, keys, values);
  op.require_shape(node.bias, {queries.count * (2 * queries.width + values.width)}, "the bias");
  presume_filled(op, {result.batch, result.length, result.width, keys.length, keys.width});

  const Expr past = cached_length(op, node.past_keys, node.past_values, keys, values);
  const Tensor output(type, result.packed_shape());
  if (node.shares_buffer && node.past_keys) {
    op.unchecked("the filled part of a shared cache must fit it");
    return {output, node.past_keys->like(), node.past_values->like()};
  }
  const Expr total = past + keys.length;
  require_key_mask(op, node.mask, queries, total, MaskForms::Plain);
  require_score_bias(op, node.score_bias, queries, total);
  return {output,
          {type, keys.with_length(total).apart_shape()},
          {type, values.with_length(total).apart_shape()},
          {type, result.with_width(total).apart_shape()}};
}

Tensors multi_head_attention(Op& op) {
  return multi_head(op, {op.optional_input(3), op.optional_input(4), op.optional_input(5), op.optional_input(6),
                         op.optional_input(7), op.optional_input(8) != nullptr});
}

Tensors decoder_masked_attention(Op& op) {
  Tensors outputs = multi_head(op, {op.optional_input(10), nullptr, nullptr, op.optional_input(5), op.optional_input(6),
                                    op.flag("past_present_share_buffer")});
  op.unchecked("the conditions of one decoding step are not stated");
  outputs.resize(std::min<size_t>(outputs.size(), 3));
  return outputs;
}

/// The queries of grouped attention, which hold the keys and values too if those are omitted.
Heads grouped_queries(Op& op, Expr shared) {
  const Expr heads = head_count(op);
  require_quotient(op, heads, shared, "num_heads");
  if (!op.optional_input(1)) {
    Heads queries = Heads::packed(op, op.input(0), heads + 2 * shared, "the packed queries");
    queries.count = heads;
    return queries;
  }
  const Heads queries = Heads::packed(op, op.input(0), heads, "the queries");
  const Shape keys{queries.batch, queries.length, shared * queries.width};
  op.require_shape(&op.input(1), keys, "the keys");
  op.require_shape(&op.input(2), keys, "the values");
  return queries;
}

void require_grouped_rotary(Op& op, Expr head_size, Expr total) {
  op.require(divisible(head_size, 16), "the head size must be a multiple of 16");
  const Shape cosines = op.sizes(op.input(7), 2, "the table of cosines");
  const Shape sines = op.sizes(op.input(8), 2, "the table of sines");
  const Expr pairs = op.require_equal(cosines[1], sines[1], "the rotary tables must have the same columns");
  op.require(divisible(pairs, 8) && le(2 * pairs, head_size), "the rotated pairs must fit a head, in multiples of 8");
  for (const Expr rows : {cosines[0], sines[0]})
    op.require_of(total, rows, le(total, rows), "the total length must not exceed the rotary tables");
}

Tensors group_query_attention(Op& op) {
  const Expr shared = head_count(op, "kv_num_heads");
  const Heads queries = grouped_queries(op, shared);
  const Heads keys{queries.batch, shared, queries.length, queries.width};
  op.require(divisible(queries.width, 8), "the head size must be a multiple of 8");
  presume_filled(op, {queries.batch, queries.length, queries.width});

  const Expr past = cached_length(op, op.optional_input(3), op.optional_input(4), keys, keys);
  const Expr total = op.element(op.input(6), "the total length");
  op.require(eq(queries.length, total) || eq(queries.length, 1) || (eq(queries.batch, 1) && gt(queries.length, 1)),
             "after the prompt, only a batch of 1 can take several tokens at once");
  presume_count(op, &op.input(5), queries.batch, "the vector of lengths");
  if (!op.input(6).from_data)
    unchecked_unless(op, le(queries.length, total) && le(total, past + queries.length),
                     "the past and the new tokens make up the total");
  presume_elements(op, op.input(5), queries.length - 1, total - 1, "the lengths less one");
  if (op.optional_input(7) || op.optional_input(8)) require_grouped_rotary(op, queries.width, total);
  presume_shape(op, op.optional_input(9), {queries.batch, queries.length}, "the matrix of positions");
  if (op.optional_input(10)) op.unchecked("the conditions on the attention bias are not stated");
  presume_shape(op, op.optional_input(11), {queries.count}, "the vector of sinks");

  const DType type = op.input(0).dtype;
  const Tensor* cached = op.optional_input(3);
  const Tensor present(cached ? cached->dtype : type, keys.with_length(max(total, past)).apart_shape());
  op.require(ge(total, 0), "the total length must not be negative");
  return {{type, queries.packed_shape()}, present, present, {type, queries.with_width(total).apart_shape()}};
}

Tensors sparse_attention(Op& op) {
  const Heads queries = grouped_queries(op, head_count(op, "kv_num_heads"));
  op.unchecked("the conditions on the layout of blocks are not stated");
  return {{op.input(0).dtype, queries.packed_shape()}, op.input(3).like(), op.input(4).like()};
}

void check_rotated_part(Op& op, const Tensor& x, Expr pairs) {
  const int64_t partial = op.integer("rotary_embedding_dim", 0);
  if (partial == 0) {
    const Cond fits = x.rank() == 3 ? divisible(x.size(-1), max(2 * pairs, 1)) : eq(x.size(-1), 2 * pairs);
    return unchecked_unless(op, ge(pairs, 1) && fits, "a head has two elements for each column of the tables");
  }
  const Expr width = floor_div(x.size(-1), x.rank() == 3 ? head_count(op) : 1);
  unchecked_unless(op, eq(2 * pairs, partial) && le(partial, width) && ge(x.size(1), 1),
                   "the rotated part fits each head");
  if (x.rank() == 3) unchecked_unless(op, divisible(x.size(-1), head_count(op)), "the heads divide the hidden size");
}

Tensor rotary_embedding(Op& op) {
  const Tensor& x = op.input(0);
  const Tensor& positions = op.input(1);
  if (!x.ranked() || !positions.ranked()) return op.unchecked(x.like(), "the rank of an input is unknown");
  const Expr batch = op.sizes(x, x.rank() == 3 ? 3 : 4, "the input")[0];
  const Expr length = x.size(-2);
  const Shape table = rotary_table(op, op.input(2), op.input(3));
  check_rotated_part(op, x, table[1]);
  if (!op.flag("is_packed_batching"))
    op.require_of(length, table[0], le(length, table[0]), "the sequence must not be longer than the rotary tables");

  const bool is_offset = positions.rank() < 2;
  op.require_shape(&positions, is_offset ? Shape(positions.rank(), 1) : Shape{batch, length}, "the positions");
  presume_elements(op, positions, 0, table[0] - (is_offset ? length : 1), "the positions");
  return x.like();
}

constexpr int kNoInput = -1;

/// For an operator whose input 0 is `[batch, length, ...]`, as output 0 is. A mask of rank 1 has several forms, and
/// only its size tells which.
template <int kMask, int kBias, int... kOthers>
AxisUse fused_attention_axes(const AxisQuery& q) {
  if (q.input == kMask && q.rank == 1) return {};
  if (q.input == kBias) return q.axis == 0 ? AxisUse::broadcast(0) : AxisUse::mixes();
  if (q.input == 0 && q.axis == 1 && q.output == 0) return AxisUse::mixes(1);
  return axes::batched<0, kMask, kOthers...>(q);
}

/// Its past and its present are keys stacked on values, so the batch is their axis 1.
template <int kMask, int kBias, int kPast>
AxisUse stacked_attention_axes(const AxisQuery& q) {
  const AxisUse of_past = q.axis == 1 ? AxisUse::keeps(0) : AxisUse::mixes();
  AxisUse use = q.input == kPast ? of_past : fused_attention_axes<kMask, kBias>(q);
  if (use.is_kept() && q.output == 1) use.to = 1;
  return use;
}

/// Input 1 has a position for each token, or one from which they count.
AxisUse fused_rotary_axes(const AxisQuery& q) {
  if (q.input == 1) return q.rank == 2 ? axes::batched<1>(q) : AxisUse();
  return q.input == 0 ? axes::mixing_from(q, 1) : AxisUse();
}

/// Input 5 has a length for each item.
AxisUse group_query_axes(const AxisQuery& q) {
  return q.input == 5 && q.axis == 0 ? AxisUse::keeps(0) : fused_attention_axes<kNoInput, 10, 1, 2, 3, 4, 9>(q);
}

}  // namespace

Expr head_count(const Op& op, std::string_view attribute) {
  const auto count = op.attr<int64_t>(attribute);
  op.expect(count >= 1, "{} must be positive", attribute);
  return count;
}

void add_attention(OpTable& table) {
  OpTable::Domain ms = table.domain(kDomain);
  ms.add("Attention", Since{1}, attention, {.axes = stacked_attention_axes<3, 5, 4>});
  ms.add("DecoderMaskedMultiHeadAttention", Since{1}, decoder_masked_attention);
  ms.add("DecoderMaskedSelfAttention", Since{1}, decoder_masked_self_attention);
  ms.add("GroupQueryAttention", Since{1}, group_query_attention, {.axes = group_query_axes});
  ms.add("MultiHeadAttention", Since{1}, multi_head_attention, {.axes = fused_attention_axes<4, 5, 1, 2, 6, 7>});
  ms.add("QAttention", Since{1}, quantized_attention, {.axes = stacked_attention_axes<5, kNoInput, 8>});
  ms.add("RotaryEmbedding", Since{1}, rotary_embedding, {.axes = fused_rotary_axes});
  ms.add("SparseAttention", Since{1}, sparse_attention);
}

}  // namespace sw::microsoft
