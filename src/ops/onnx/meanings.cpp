#include "ops/onnx/meanings.h"

#include <algorithm>
#include <array>

#include "graph/attributes.h"
#include "support/hash_map.h"

namespace sw::onnx {
namespace {

const HashMap<std::string_view, Meaning>& meanings() {
  static const HashMap<std::string_view, Meaning> table{
      {"Abs", Meaning::Tame},
      {"And", Meaning::And},
      {"Attention", Meaning::Attention},
      {"CumSum", Meaning::RunningSum},
      {"Equal", Meaning::Equal},
      {"Gather", Meaning::Gather},
      {"GatherND", Meaning::GatherTuples},
      {"Greater", Meaning::Greater},
      {"GreaterOrEqual", Meaning::GreaterOrEqual},
      {"IsNaN", Meaning::IsNaN},
      {"Less", Meaning::Less},
      {"LessOrEqual", Meaning::LessOrEqual},
      {"MatMul", Meaning::MatrixProduct},
      {"Max", Meaning::Max},
      {"Min", Meaning::Min},
      {"Neg", Meaning::Negate},
      {"Not", Meaning::Not},
      {"Or", Meaning::Or},
      {"Range", Meaning::Range},
      {"ReduceMax", Meaning::Greatest},
      {"ReduceSum", Meaning::Sum},
      {"Relu", Meaning::Tame},
      {"ScatterND", Meaning::ScatterTuples},
      {"Sigmoid", Meaning::Tame},
      {"Softmax", Meaning::Softmax},
      {"Tanh", Meaning::Tame},
      {"Trilu", Meaning::UpperTriangle},
  };
  return table;
}

/// Without past keys a causal mask starts at the first key. A soft cap may come after the mask, and undo it.
bool is_plain_attention(const Node& node) {
  constexpr size_t kPastKeys = 4;
  constexpr size_t kLengths = 6;
  constexpr auto kHarmless = std::to_array<std::string_view>(
      {"is_causal", "kv_num_heads", "q_num_heads", "qk_matmul_output_mode", "scale", "softcap", "softmax_precision"});
  const auto has = [&](size_t index) { return index < node.inputs.size() && node.inputs[index]; };
  const auto is_harmless = [&](const Attribute& each) { return std::ranges::count(kHarmless, each.name) > 0; };
  return std::ranges::all_of(node.attributes, is_harmless) && attribute_or(node, "softcap", 0.0F) == 0.0F &&
         !has(kLengths) && (has(kPastKeys) || attribute_or<int64_t>(node, "is_causal", 0) == 0);
}

}  // namespace

Meaning meaning_of(const Model& model, NodeId id) {
  constexpr int64_t kImplicitBroadcasts = 7;
  const Node& node = model[id];
  if (node.domain == "com.microsoft" && node.op == "FusedMatMul") return Meaning::MatrixProduct;
  const auto found = meanings().find(node.op);
  if (!node.domain.empty() || found == meanings().end() || model.opset() < kImplicitBroadcasts) return Meaning::Other;
  const auto only_if = [&](bool holds) { return holds ? found->second : Meaning::Other; };
  switch (found->second) {
    case Meaning::Attention: return only_if(is_plain_attention(node));
    case Meaning::RunningSum: return only_if(attribute_or<int64_t>(node, "reverse", 0) == 0);
    case Meaning::GatherTuples: return only_if(attribute_or<int64_t>(node, "batch_dims", 0) == 0);
    case Meaning::ScatterTuples: return only_if(attribute_or<std::string_view>(node, "reduction", "none") == "none");
    case Meaning::UpperTriangle:
      return attribute_or<int64_t>(node, "upper", 1) != 0 ? Meaning::UpperTriangle : Meaning::LowerTriangle;
    default: return found->second;
  }
}

}  // namespace sw::onnx
