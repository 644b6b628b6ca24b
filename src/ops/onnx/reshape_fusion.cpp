#include "ops/onnx/reshape_fusion.h"

#include <algorithm>
#include <cstdint>

#include "graph/attributes.h"
#include "graph/rewriter.h"
#include "ops/onnx/is_operator.h"

namespace sw::onnx {
namespace {

/// How the optimizer reads an input of the Concat.
enum class TargetEntry : uint8_t {
  Literal,
  OwnSize,    ///< A size of the data itself.
  OtherSize,  ///< A size of another tensor, which counts as the data's if inference gave the two one name.
  Computed,
};

const Node* made_by(const Model& model, ValueId value, std::string_view op) {
  if (!value || !model[value].producer) return nullptr;
  const Node& node = model[model[value].producer];
  return node.op == op && node.domain.empty() ? &node : nullptr;
}

ValueId first_input(const Node* node) { return node && !node->inputs.empty() ? node->inputs[0] : ValueId(); }

TargetEntry read_entry(const Model& model, ValueId entry, ValueId data) {
  const ValueId scalar = first_input(made_by(model, entry, "Unsqueeze"));
  const ValueId source = scalar ? scalar : entry;
  if (source && (model[source].initializer || made_by(model, source, "Constant"))) return TargetEntry::Literal;
  const ValueId measured = first_input(made_by(model, first_input(made_by(model, scalar, "Gather")), "Shape"));
  if (!measured) return TargetEntry::Computed;
  return measured == data ? TargetEntry::OwnSize : TargetEntry::OtherSize;
}

/// The Concat that the optimizer would fuse into a node, if there is one.
const Node* fusable_target(const Model& model, const Node& node) {
  const bool is_reshape = is_operator(node, "Reshape") && node.inputs.size() == 2;
  if (!is_reshape || attribute_or(node, "allowzero", int64_t{0}) != 0) return nullptr;
  return made_by(model, node.inputs[1], "Concat");
}

std::vector<TargetEntry> varying_entries(const Model& model, const Node& reshape) {
  std::vector<TargetEntry> entries;
  if (const Node* concat = fusable_target(model, reshape))
    for (const ValueId entry : concat->inputs) entries.push_back(read_entry(model, entry, reshape.inputs[0]));
  std::erase(entries, TargetEntry::Literal);
  return entries;
}

/// Whether an entry may become the only -1 while another size of the result is 0.
bool may_fail_when_fused(const Model& model, const Facts& facts, const Node& reshape) {
  const Node* concat = fusable_target(model, reshape);
  if (!concat || reshape.outputs.empty() || !reshape.outputs[0]) return false;
  const Tensor& data = facts[reshape.inputs[0]];
  const Tensor& target = facts[reshape.inputs[1]];
  const Tensor& result = facts[reshape.outputs[0]];
  if (!result.ranked() || std::ranges::count(target.values, Expr(-1)) > 0) return false;

  SmallVector<int> computed;
  SmallVector<int> doubtful;
  int axis = 0;
  for (const ValueId entry : concat->inputs) {
    const std::optional<int64_t> length =
        entry && facts[entry].ranked() ? facts[entry].count().constant() : std::nullopt;
    const TargetEntry kind = read_entry(model, entry, reshape.inputs[0]);
    if (!length || (kind != TargetEntry::Literal && *length != 1) || axis + *length > result.rank()) return false;
    const bool is_copy = *length == 1 && data.ranked() && axis < data.rank() && data.size(axis) == result.size(axis);
    if (kind == TargetEntry::Computed || (kind != TargetEntry::Literal && !is_copy)) computed.push_back(axis);
    if (kind == TargetEntry::OtherSize) doubtful.push_back(axis);
    axis += static_cast<int>(*length);
  }
  const auto has_empty_neighbour = [&](int inferred) {
    for (int other = 0; other < result.rank(); ++other)
      if (other != inferred && !facts.scope.provably(gt(result.size(other), 0))) return true;
    return false;
  };
  return computed.size() <= 1 && std::ranges::any_of(computed.empty() ? doubtful : computed, has_empty_neighbour);
}

}  // namespace

std::vector<NodeId> misfused_reshapes(const Model& model, const Facts& facts, const Model& original) {
  std::vector<NodeId> found = nested_nodes(model, model.main);
  std::erase_if(found, [&](NodeId id) {
    if (!may_fail_when_fused(model, facts, model[id])) return true;
    return id.index() < original.nodes.size() &&
           varying_entries(model, model[id]) == varying_entries(original, original[id]);
  });
  return found;
}

}  // namespace sw::onnx
