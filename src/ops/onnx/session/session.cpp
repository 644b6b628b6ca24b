// Only those optimizations are followed that make a run take more, and those fusions that always apply. Any other can
// only save memory.
//
// The one that costs is the blocked layout, NCHWc. `Conv(x[1, 3, 64, 64])` to 4 channels writes 16, four times the
// tensor's own size. Activations and pools go on in that form, and any other reader first gets a plain copy.
#include "ops/onnx/session/session.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "graph/attributes.h"
#include "graph/rewriter.h"
#include "ops/onnx/session/workspace.h"
#include "support/checked.h"

namespace sw::onnx {
namespace {

/// With AVX-512. Other processors have 8, which pads less.
constexpr int64_t kChannelBlock = 16;
/// Channels are copied into blocks four at a time.
constexpr int64_t kChannelStep = 4;
/// A run holds a slot for each value of the model.
constexpr int64_t kBytesPerValue = 24;

bool is_one_of(const Node& node, std::initializer_list<std::string_view> ops) {
  return node.domain.empty() && std::ranges::find(ops, node.op) != ops.end();
}

bool is_activation(const Node& node) {
  return is_one_of(node, {"Relu", "Clip", "Sigmoid", "Tanh", "LeakyRelu", "HardSigmoid"});
}

class SessionModel {
 public:
  SessionModel(const Model& model, const Facts& facts, SessionMemory& memory)
      : model_(model),
        facts_(facts),
        memory_(memory),
        nodes_(nested_nodes(model, model.main)),
        readers_(model.values.size()),
        is_returned_(model.values.size(), false),
        is_blocked_(model.values.size(), false) {
    for (const NodeId id : nodes_)
      for (const ValueId input : model[id].inputs)
        if (input) readers_[input].push_back(id);
    for (const Graph& graph : model.graphs)
      for (const ValueId output : graph.outputs)
        if (output) is_returned_[output] = true;
    // The optimizer leaves alone a weight that the caller may feed.
    if (model.ir_version >= model.dialect->free_initializers_since)
      for (const ValueId input : model[model.main].inputs) memory.is_constant[input] = false;
  }

  void run() {
    memory_.kernels.resize(model_.nodes.size());
    memory_.bookkeeping = kBytesPerValue * std::ssize(model_.values);
    for (const ValueId value : model_.values.ids()) resize(value);
    plain_ = memory_.bytes;
    for (const NodeId id : nodes_)
      if (const ValueId y = result(id); !model_[id].inputs.empty() && !(y && memory_.is_constant[y])) describe(id);
  }

 private:
  ValueId result(NodeId id) const { return model_[id].outputs.empty() ? ValueId() : model_[id].outputs[0]; }
  ValueId operand(NodeId id, size_t port) const {
    return port < model_[id].inputs.size() ? model_[id].inputs[port] : ValueId();
  }
  bool varies(ValueId value) const { return value && !memory_.is_constant[value]; }
  bool has_fixed_parameters(NodeId id) const {
    const auto& inputs = model_[id].inputs;
    return std::none_of(inputs.begin() + 1, inputs.end(), [&](ValueId value) { return varies(value); });
  }
  bool is_read_once(ValueId value) const { return readers_[value].size() == 1 && !is_returned_[value]; }
  bool is_made_by(ValueId value, std::initializer_list<std::string_view> ops) const {
    return value && model_[value].producer && is_one_of(model_[model_[value].producer], ops);
  }
  std::optional<int64_t> fixed_size(ValueId value, int axis) const {
    const bool is_image = value && facts_[value].ranked() && facts_[value].rank() == 4;
    return is_image ? facts_[value].size(axis).constant() : std::nullopt;
  }

  /// Most kernels take float16 as float32. Each product keeps a packed copy of its weight, and the weight itself is
  /// freed unless another node reads it.
  void resize(ValueId value) {
    int64_t& bytes = memory_.bytes[value];
    if (bytes == 0) return;
    if (facts_[value].dtype == DType::Float16) bytes = checked_mul(bytes, 2);
    if (varies(value)) return;
    const int64_t packed = std::ranges::count_if(readers_[value], [&](NodeId id) {
      return is_one_of(model_[id], {"MatMul", "Gemm", "MatMulInteger"}) && operand(id, 1) == value;
    });
    if (packed > 0) bytes = checked_mul(bytes, packed + (packed < std::ssize(readers_[value]) ? 1 : 0));
  }

  void describe(NodeId id) {
    const Node& node = model_[id];
    KernelMemory& kernel = memory_.kernels[id];
    kernel.may_be_replaced = is_one_of(node, {"MatMul", "Gemm", "Conv"});
    if (runs_on_integers(id)) return describe_quantized(id);
    if (is_fused_quantizer(id)) {
      kernel.shares = 0;
      if (is_one_of(node, {"DequantizeLinear"})) memory_.bytes[result(id)] = memory_.bytes[operand(id, 0)];
      return;
    }

    kernel.shares = fused_operand(id);
    const bool writes_blocks = kernel.shares ? is_blocked_[operand(id, *kernel.shares)] : runs_on_blocks(id);
    if (writes_blocks) {
      is_blocked_[result(id)] = true;
      memory_.bytes[result(id)] = blocked_bytes(result(id));
      kernel.workspace = is_returned_[result(id)] ? plain_[result(id)] : 0;
    } else {
      kernel.workspace = kernel_workspace(NodeView(model_, id, facts_), memory_, facts_.scope);
    }
    if (is_view(id)) kernel.shares = 0;
    if (is_one_of(node, {"Shape", "Size"})) return;
    const bool reads_blocks = writes_blocks && !reads_few_channels(id);
    for (const ValueId input : node.inputs)
      if (varies(input) && is_blocked_[input] != reads_blocks)
        kernel.workspace = checked_add(kernel.workspace, cost_of_reordering(input, id));
  }

  /// What a graph returns has bytes of its own.
  bool is_view(NodeId id) const {
    return is_one_of(model_[id], {"Reshape", "Squeeze", "Unsqueeze", "Flatten", "Identity"}) && result(id) &&
           operand(id, 0) && !is_returned_[result(id)] && !is_blocked_[operand(id, 0)];
  }

  // Fusion.

  /// The operand whose producer takes over this node's work.
  std::optional<int> fused_operand(NodeId id) const {
    const Node& node = model_[id];
    if (!result(id)) return std::nullopt;
    if (is_activation(node) && is_conv_result(operand(id, 0))) return 0;
    if (is_folded_into_filter(id)) return 0;
    for (const int port : {0, 1}) {
      const ValueId gate = operand(id, port);
      const bool is_swish = is_one_of(node, {"Mul"}) && is_made_by(gate, {"Sigmoid"}) && is_read_once(gate) &&
                            operand(model_[gate].producer, 0) == operand(id, 1 - port);
      if (is_swish) return port;
    }
    return std::nullopt;
  }

  bool is_conv_result(ValueId value) const {
    if (!value || !is_read_once(value) || !model_[value].producer) return false;
    const NodeId producer = model_[value].producer;
    const bool was_folded = memory_.kernels[producer].shares && is_one_of(model_[producer], {"BatchNormalization"});
    return was_folded || (is_one_of(model_[producer], {"Conv"}) && !varies(operand(producer, 1)));
  }

  bool is_folded_into_filter(NodeId id) const {
    return is_one_of(model_[id], {"BatchNormalization"}) && is_conv_result(operand(id, 0)) && has_fixed_parameters(id);
  }

  /// Whether it stands between DequantizeLinear and QuantizeLinear, and the three become one kernel.
  bool runs_on_integers(NodeId id) const {
    const ValueId y = result(id);
    if (!is_one_of(model_[id], {"Conv", "MatMul", "Gemm", "Add", "Mul"}) || !y || !is_read_once(y)) return false;
    const NodeId reader = readers_[y][0];
    const auto is_8_bit = [&](ValueId value) { return value && bit_width(facts_[value].dtype) == 8; };
    const auto is_dequantized = [&](size_t port) {
      const ValueId value = operand(id, port);
      return is_made_by(value, {"DequantizeLinear"}) && is_8_bit(operand(model_[value].producer, 0));
    };
    return is_one_of(model_[reader], {"QuantizeLinear"}) && is_8_bit(result(reader)) && is_dequantized(0) &&
           is_dequantized(1);
  }

  bool is_fused_quantizer(NodeId id) const {
    const ValueId x = operand(id, 0);
    if (!x || !result(id)) return false;
    if (is_one_of(model_[id], {"QuantizeLinear"})) return model_[x].producer && runs_on_integers(model_[x].producer);
    return is_one_of(model_[id], {"DequantizeLinear"}) && !is_returned_[result(id)] &&
           std::ranges::all_of(readers_[result(id)], [&](NodeId reader) { return runs_on_integers(reader); });
  }

  void describe_quantized(NodeId id) {
    memory_.bytes[result(id)] = plain_[result(readers_[result(id)][0])];
    if (is_one_of(model_[id], {"Conv"}))
      memory_.kernels[id].workspace = integer_conv_workspace(NodeView(model_, id, facts_), 1, facts_.scope);
  }

  // The blocked layout.

  int64_t blocked_bytes(ValueId value) const {
    const int64_t channels = fixed_size(value, 1).value_or(0);
    if (channels <= 0) return plain_[value];
    return checked_mul(plain_[value] / channels, (channels + kChannelBlock - 1) / kChannelBlock * kChannelBlock);
  }

  /// Such a convolution reads a plain tensor, and writes a blocked one.
  bool reads_few_channels(NodeId id) const {
    return is_one_of(model_[id], {"Conv"}) && attribute_or(model_[id], "group", int64_t{1}) == 1 &&
           fixed_size(operand(id, 1), 1) < kChannelBlock;
  }

  bool conv_runs_on_blocks(NodeId id) const {
    const ValueId filter = operand(id, 1);
    const std::optional<int64_t> outputs = fixed_size(filter, 0);
    const std::optional<int64_t> inputs = fixed_size(filter, 1);
    const int64_t groups = attribute_or(model_[id], "group", int64_t{1});
    if (varies(filter) || !outputs || !inputs || groups < 1) return false;
    if (groups == 1) return *inputs < kChannelBlock || *inputs % kChannelStep == 0;
    if (*inputs == 1 && *outputs == groups) return groups % kChannelStep == 0;
    return *inputs % kChannelBlock == 0 && *outputs / groups % kChannelBlock == 0;
  }

  bool runs_on_blocks(NodeId id) const {
    const Node& node = model_[id];
    if (!result(id) || !fixed_size(result(id), 1) || facts_[result(id)].dtype == DType::Float64) return false;
    if (is_one_of(node, {"Conv"})) return conv_runs_on_blocks(id);
    const auto fills_blocks = [&](ValueId value) { return fixed_size(value, 1).value_or(1) % kChannelBlock == 0; };
    if (is_one_of(node, {"MaxPool", "AveragePool"})) return fills_blocks(operand(id, 0));

    const auto is_blocked = [&](ValueId value) { return value && is_blocked_[value]; };
    if (is_one_of(node, {"Add", "Sum", "Mul"})) return std::ranges::all_of(node.inputs, is_blocked);
    if (is_one_of(node, {"Concat"}))
      return attribute_or(node, "axis", int64_t{0}) == 1 && std::ranges::all_of(node.inputs, is_blocked) &&
             std::ranges::all_of(node.inputs, fills_blocks);
    const bool keeps_blocks = is_one_of(node, {"Relu", "Sigmoid", "Tanh", "HardSigmoid", "BatchNormalization", "Resize",
                                               "Upsample", "GlobalAveragePool", "GlobalMaxPool"});
    return keeps_blocks && is_blocked(operand(id, 0)) && has_fixed_parameters(id);
  }

  /// What a copy in the other layout adds to the bytes of a node's input and result. If nothing else reads the input,
  /// it is freed before the result is made, so only two of the three are ever live.
  int64_t cost_of_reordering(ValueId input, NodeId reader) const {
    const int64_t copy = is_blocked_[input] ? plain_[input] : blocked_bytes(input);
    const auto reads_elements = [&](NodeId id) { return !is_one_of(model_[id], {"Shape", "Size"}); };
    const bool is_freed =
        model_[input].producer && !is_returned_[input] && std::ranges::count_if(readers_[input], reads_elements) == 1;
    const int64_t spared =
        is_freed && result(reader) ? std::min(memory_.bytes[input], memory_.bytes[result(reader)]) : 0;
    return std::max<int64_t>(copy - spared, 0);
  }

  const Model& model_;
  const Facts& facts_;
  SessionMemory& memory_;
  std::vector<NodeId> nodes_;
  IdVector<ValueId, SmallVector<NodeId, 2>> readers_;
  IdVector<ValueId, bool> is_returned_;
  IdVector<ValueId, bool> is_blocked_;
  IdVector<ValueId, int64_t> plain_;  ///< Bytes, in the model's own layout.
};

}  // namespace

void describe_session(const Model& model, const Facts& facts, SessionMemory& memory) {
  SessionModel(model, facts, memory).run();
}

}  // namespace sw::onnx
