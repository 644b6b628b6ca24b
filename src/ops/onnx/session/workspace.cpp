#include "ops/onnx/session/workspace.h"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <string_view>

#include "support/checked.h"

namespace sw::onnx {
namespace {

constexpr int64_t kFloatBytes = 4;
constexpr int64_t kPointerBytes = 8;
/// A convolution unrolls its input in slices of this many bytes.
constexpr int64_t kConvSliceBytes = 65536;

int64_t times(std::initializer_list<int64_t> factors) {
  int64_t result = 1;
  for (const int64_t factor : factors) result = checked_mul(result, factor);
  return result;
}

int64_t total(std::initializer_list<int64_t> terms) {
  int64_t result = 0;
  for (const int64_t term : terms) result = checked_add(result, term);
  return result;
}

/// The largest that an axis gets; a negative one counts from the end. 0 if the tensor has no such axis.
int64_t longest(const Tensor& tensor, int axis, Scope& scope) {
  if (!tensor.ranked() || axis >= tensor.rank() || axis < -tensor.rank()) return 0;
  return std::max<int64_t>(scope.bounds(tensor.size(axis)).high().value_or(0), 0);
}

int64_t count_from(const Tensor& tensor, int first, Scope& scope) {
  int64_t count = tensor.ranked() ? 1 : 0;
  for (int axis = first; tensor.ranked() && axis < tensor.rank(); ++axis)
    count = checked_mul(count, longest(tensor, axis, scope));
  return count;
}

struct Call {
  const NodeView& node;
  const SessionMemory& memory;
  Scope& scope;

  int64_t size(int input, int axis) const { return longest(node.input(input), axis, scope); }
  int64_t result_size(int output, int axis) const { return longest(node.output(output), axis, scope); }
  int64_t bytes(int input) const { return node.has_input(input) ? memory.bytes[node.node().inputs[input]] : 0; }
  int64_t result_bytes(int output = 0) const {
    return node.has_output(output) ? memory.bytes[node.node().outputs[output]] : 0;
  }
};

/// The whole input is unrolled only where the image is smaller than the number of filters, or has over three axes.
int64_t conv(const Call& c) {
  const int64_t positions = count_from(c.node.output(), 2, c.scope);
  const int64_t filters = c.size(1, 0) / std::max<int64_t>(c.node.integer("group", 1), 1);
  const int64_t whole = times({kFloatBytes, positions, count_from(c.node.input(1), 1, c.scope)});
  if (count_from(c.node.input(1), 2, c.scope) == 1 && positions == count_from(c.node.input(0), 2, c.scope)) return 0;
  return filters > positions || c.node.rank(0) > 5 ? whole : kConvSliceBytes;
}

/// Each input position's contribution to each tap, for one item and one group.
int64_t conv_transpose(const Call& c) {
  return times({kFloatBytes, count_from(c.node.input(0), 2, c.scope), count_from(c.node.input(1), 1, c.scope)});
}

/// Each side is first broadcast with the condition alone.
int64_t where(const Call& c) {
  const Tensor& result = c.node.output();
  if (!result.ranked() || count_from(result, 0, c.scope) == 0) return times({2, c.result_bytes()});
  int64_t bytes = 0;
  for (const int side : {1, 2}) {
    int64_t selected = c.result_bytes();
    for (int axis = -result.rank(); axis < 0; ++axis)
      if (c.size(0, axis) <= 1 && c.size(side, axis) <= 1) selected /= c.result_size(0, axis);
    bytes = checked_add(bytes, selected);
  }
  return bytes;
}

/// Any axis but the last is transposed there and back.
int64_t softmax(const Call& c) {
  const int64_t axis = c.node.integer("axis", -1);
  const bool is_last = c.node.version() < 13 || axis == -1 || axis + 1 == c.node.rank(0);
  return is_last ? 0 : times({2, c.result_bytes()});
}

/// Operands are transposed to a common order and then for a product, whose result is transposed again.
int64_t einsum(const Call& c) {
  int64_t bytes = c.result_bytes();
  for (int input = 0; input < c.node.input_count(); ++input) bytes = total({bytes, c.bytes(input), c.bytes(input)});
  return bytes;
}

/// The gates of every step, for each direction. A backward one also reverses its input and its output.
int64_t recurrent(const Call& c) {
  const int64_t rows = times({c.size(0, 0), c.size(0, 1)});
  const int64_t gates = times({kFloatBytes, rows, c.size(1, 0), c.size(1, 1)});
  const int64_t states = times({kFloatBytes, rows, c.size(2, 2)});
  const bool goes_back = c.node.text("direction", "forward") != "forward";
  return total({gates, c.node.has_output(0) ? 0 : times({states, c.size(1, 0)}), goes_back ? c.bytes(0) : 0,
                goes_back ? states : 0});
}

/// The scores of every head, and the mask as floats.
int64_t scores(int64_t batch, int64_t heads, int64_t queries, int64_t keys, bool has_mask) {
  return times({kFloatBytes, batch, heads + (has_mask ? 1 : 0), queries, keys});
}

int64_t attention(const Call& c) {
  const int64_t heads = c.node.rank(0) == 4 ? c.size(0, 1) : c.node.integer("q_num_heads", 1);
  const int64_t keys = total({c.size(1, -2), c.size(4, 2)});
  const bool converts_mask = c.node.input(3).dtype == DType::Bool || c.node.flag("is_causal");
  const int64_t mask = std::max(count_from(c.node.input(3), 0, c.scope), times({c.size(0, -2), keys}));
  return total(
      {scores(c.size(0, 0), heads, c.size(0, -2), keys, false), converts_mask ? times({kFloatBytes, mask}) : 0});
}

/// It also holds the projected queries, keys and values, and its result before the heads are joined.
int64_t projecting_attention(const Call& c) {
  const int64_t keys = std::max(c.size(0, 1), c.result_size(1, 3));
  return total(
      {scores(c.size(0, 0), c.node.integer("num_heads", 1), c.size(0, 1), keys, true), times({4, c.result_bytes()})});
}

int64_t multi_head_attention(const Call& c) {
  const int64_t keys = std::max({c.size(0, 1), c.size(1, -2), c.result_size(1, 2)});
  return total({scores(c.size(0, 0), c.node.integer("num_heads", 1), c.size(0, 1), keys, true), c.bytes(0), c.bytes(1),
                c.bytes(2), c.result_bytes()});
}

/// Its inputs are transposed, and copied again for a rotary embedding.
int64_t group_query_attention(const Call& c) {
  const int64_t keys = std::max(c.size(0, 1), c.result_size(1, 2));
  const int64_t copies = c.node.flag("do_rotary") ? 2 : 1;
  return total({scores(c.size(0, 0), c.node.integer("num_heads", 1), c.size(0, 1), keys, false),
                times({copies, total({c.bytes(0), c.bytes(1), c.bytes(2)})})});
}

/// A quarter of the input, as 8-bit integers.
int64_t quantizing_product(const Call& c) { return c.bytes(0) / kFloatBytes; }

/// Each trip's items are kept until the last trip, and then joined.
int64_t loop(const Call& c) {
  int64_t bytes = 0;
  for (int output = 0; output < c.node.output_count(); ++output) bytes = checked_add(bytes, c.result_bytes(output));
  return bytes;
}

struct KnownWorkspace {
  std::string_view domain;
  std::string_view op;
  int64_t (*bytes)(const Call&);
};

constexpr std::string_view kContrib = "com.microsoft";
constexpr auto kWorkspaces = std::to_array<KnownWorkspace>({
    {"", "Attention", attention},
    {"", "Conv", conv},
    {"", "ConvInteger", [](const Call& c) { return integer_conv_workspace(c.node, 1, c.scope); }},
    {"", "ConvTranspose", conv_transpose},
    {"", "Einsum", einsum},
    {"", "GRU", recurrent},
    {"", "LSTM", recurrent},
    {"", "LogSoftmax", softmax},
    {"", "Loop", loop},
    {"", "QLinearConv", [](const Call& c) { return integer_conv_workspace(c.node, 3, c.scope); }},
    {"", "RNN", recurrent},
    {"", "Softmax", softmax},
    {"", "Where", where},
    {kContrib, "Attention", projecting_attention},
    {kContrib, "DynamicQuantizeMatMul", quantizing_product},
    {kContrib, "FusedConv", conv},
    {kContrib, "GroupQueryAttention", group_query_attention},
    {kContrib, "MatMulNBits", quantizing_product},
    {kContrib, "MultiHeadAttention", multi_head_attention},
    {kContrib, "QAttention", projecting_attention},
});

}  // namespace

int64_t kernel_workspace(const NodeView& node, const SessionMemory& memory, Scope& scope) {
  const auto* known = std::ranges::find_if(kWorkspaces, [&](const KnownWorkspace& row) {
    return row.op == node.node().op && row.domain == node.node().domain;
  });
  return known == kWorkspaces.end() ? 0 : known->bytes({node, memory, scope});
}

/// A pointer to the input for each tap at each position of the result.
int64_t integer_conv_workspace(const NodeView& node, int filter, Scope& scope) {
  return times({kPointerBytes, longest(node.output(), 0, scope), count_from(node.output(), 2, scope),
                count_from(node.input(filter), 2, scope)});
}

}  // namespace sw::onnx
