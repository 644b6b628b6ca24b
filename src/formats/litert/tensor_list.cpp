#include "formats/litert/tensor_list.h"

#include <stdexcept>

#include "formats/litert/schema.h"
#include "formats/litert/tensors.h"
#include "support/text.h"

namespace sw::litert {
namespace {

/// The kernel's parameters have room for this many sizes.
constexpr int64_t kMaxOptionRank = 8;

/// Each once.
std::vector<ValueId> operands_of(const Model& model, GraphId graph, FlatFile& file) {
  std::vector<ValueId> found;
  HashSet<ValueId> seen;
  const auto add = [&](std::span<const ValueId> values) {
    for (const ValueId value : values) {
      if (!value || !seen.insert(value).second) continue;
      // A subgraph gets a tensor of its own for an outer constant, and can read nothing else from outside.
      if (model[value].graph != graph && !model[value].initializer)
        throw std::logic_error(format("a LiteRT subgraph reads the outer tensor {}", quote(model[value].name)));
      found.push_back(value);
    }
  };
  add(model[graph].inputs);
  for (const NodeId node : model[graph].nodes) {
    add(written_inputs(model, model[node], file.at(model[node].source)));
    add(model[node].outputs);
  }
  add(model[graph].outputs);
  return found;
}

/// The tensors that go unless a value still stands for them: the file's operands. The others, such as an LSTM's
/// intermediates and the scales of blocks, stay.
HashSet<int32_t> droppable_tensors(const FlatTable& subgraph, std::span<const FlatTable> tensors) {
  HashSet<int32_t> found;
  const std::vector<FlatTable> operators = subgraph.tables(GraphField::Operators);
  for (const FlatTable& op : operators)
    for (const Slot slot : {OperatorField::Inputs, OperatorField::Outputs})
      for (const int32_t index : op.numbers<int32_t>(slot)) found.insert(index);
  for (const FlatTable& op : operators)
    for (const int32_t index : op.numbers<int32_t>(OperatorField::Intermediates)) found.erase(index);
  for (const FlatTable& tensor : tensors)
    for (const int32_t index : quantizing_tensors(tensor)) found.erase(index);
  return found;
}

}  // namespace

std::span<const ValueId> written_inputs(const Model& model, const Node& node, const FlatTable& source) {
  if (node.op != "RESHAPE" || node.inputs.size() != 2 || source.numbers<int32_t>(OperatorField::Inputs).size() != 1)
    return node.inputs;
  const Constant* target = model[node.inputs[1]].initializer;
  const bool fits_option = target && target->count() <= kMaxOptionRank && target->integers() != Ints{0};
  return node.inputs.span().first(fits_option ? 1 : 2);
}

TensorList::TensorList(const Model& model, GraphId graph, FlatFile& file) {
  const FlatTable subgraph = file.at(model[graph].source);
  const std::vector<FlatTable> tensors = subgraph.tables(GraphField::Tensors);
  const std::vector<ValueId> operands = operands_of(model, graph, file);
  HashMap<uint32_t, ValueId> by_source;
  for (const ValueId value : operands) by_source.emplace(model[value].entry, value);
  const auto add = [&](ValueId value, const FlatTable& source) {
    if (value) indices_.emplace(value, static_cast<int32_t>(entries_.size()));
    entries_.push_back({value, source});
  };

  const HashSet<int32_t> droppable = droppable_tensors(subgraph, tensors);
  for (int32_t old = 0; old < std::ssize(tensors); ++old) {
    const auto found = by_source.find(file.place_of(tensors[old]));
    const bool stays = found != by_source.end() || !droppable.contains(old);
    renumbered_.push_back(stays ? static_cast<int32_t>(entries_.size()) : -1);
    if (stays) add(found == by_source.end() ? ValueId() : found->second, tensors[old]);
  }
  const size_t kept = entries_.size();
  for (const ValueId value : operands)
    if (!indices_.contains(value)) add(value, file.at(model[value].entry));
  is_unchanged_ = kept == tensors.size() && kept == entries_.size();
}

std::vector<int32_t> TensorList::indices_of(std::span<const ValueId> values) const {
  std::vector<int32_t> indices;
  for (const ValueId value : values) indices.push_back(value ? indices_.at(value) : -1);
  return indices;
}

}  // namespace sw::litert
