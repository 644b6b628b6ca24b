#include "ops/onnx/sought_forms.h"

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

namespace sw::onnx {
namespace {

/// A chain of nodes, from the last back to the first, each fed by the next.
struct SoughtChain {
  std::array<std::string_view, 10> operators;
  size_t context = 0;  ///< So many at its start only tell where it lies, and may be rewritten.
};

constexpr auto kSoughtChains = std::to_array<SoughtChain>({
    // Attention takes the mask from before the nodes that make a bias of it.
    {{"Softmax", "Add", "Mul", "Sub", "Cast", "Unsqueeze", "Unsqueeze"}, 5},
    {{"Softmax", "Add", "Mul", "Sub", "Unsqueeze", "Unsqueeze"}, 4},
    {{"Softmax", "Add", "Where", "Cast", "Sub", "Expand", "Unsqueeze", "Unsqueeze"}, 4},
    {{"Softmax", "Add", "Where", "Cast", "Sub", "Cast", "Expand", "Unsqueeze", "Unsqueeze"}, 4},
    {{"Softmax", "Add", "Where", "Expand", "And", "Reshape", "Reshape", "Gather", "Flatten"}, 2},
    {{"Softmax", "Add", "Where", "Cast", "Equal", "Unsqueeze", "Unsqueeze"}, 3},
    {{"Softmax", "Add", "Where", "Equal", "Unsqueeze", "Unsqueeze"}, 4},
    {{"Softmax", "Where", "Equal", "Unsqueeze", "Unsqueeze"}, 3},
    {{"Softmax", "Where", "Expand", "Reshape", "Equal"}, 1},
    {{"Softmax", "Where", "Cast", "Expand", "Reshape", "Equal"}, 1},
    // EmbedLayerNormalization wants the positions cut to the length of the tokens.
    {{"Add", "Gather", "Slice", "Unsqueeze", "Gather", "Shape"}, 3},
    {{"Add", "Gather", "Slice", "Unsqueeze", "Add", "Gather", "Shape"}, 3},
});

bool follow_chain(const Model& model, NodeId id, std::span<const std::string_view> operators,
                  std::vector<NodeId>& path) {
  if (!id || model[id].op != operators[0] || !model[id].domain.empty()) return false;
  path.push_back(id);
  if (operators.size() == 1 || operators[1].empty()) return true;
  for (const ValueId input : model[id].inputs)
    if (input && follow_chain(model, model[input].producer, operators.subspan(1), path)) return true;
  path.pop_back();
  return false;
}

}  // namespace

std::vector<NodeId> sought_form(const Model& model, const CurrentFacts& facts, NodeId last) {
  for (const SoughtChain& chain : kSoughtChains) {
    std::vector<NodeId> path;
    if (!follow_chain(model, last, chain.operators, path) || model[path.back()].inputs.empty()) continue;
    // Each starts from a matrix with a row of tokens for each item. One of fixed sizes has no shape to ask for.
    const Tensor& tokens = facts[model[path.back()].inputs[0]];
    const bool folds =
        model[path.back()].op == "Shape" && tokens.ranked() && tokens.rank() == 2 && tokens.size(1).is_constant();
    if (tokens.ranked() && tokens.rank() == 2 && tokens.from_data && !folds)
      return {path.begin() + static_cast<std::ptrdiff_t>(chain.context), path.end()};
  }
  return {};
}

}  // namespace sw::onnx
