#include "rewrite/frozen_operands.h"

#include <algorithm>

namespace sw {

std::vector<InputRepair> FrozenOperands::repairs(NodeId node) const {
  if (match_.form(node) == Form::Expand && model_[node].inputs.size() == 2) return listed_sizes(node, 1, true);
  if (const std::optional<size_t> index = match_.sizes_input(node)) return listed_sizes(node, *index, false);
  std::vector<InputRepair> found;
  for (const Tie& tie : ties(node)) stretch(node, tie, found);
  return found;
}

/// An entry that repeats the exported size of the data's own axis is to leave that axis alone.
std::vector<InputRepair> FrozenOperands::listed_sizes(NodeId node, size_t index, bool broadcasts) const {
  const Tensor& data = operand(node, 0);
  const std::vector<Expr>& listed = operand(node, index).values;
  if (!data.ranked()) return {};
  Exprs sizes(listed.begin(), listed.end());
  for (int from_end = 1; from_end <= std::min<int64_t>(data.rank(), std::ssize(sizes)); ++from_end) {
    const Expr size = data.size(-from_end);
    Expr& entry = sizes[sizes.size() - from_end];
    if (freed_.varies(size) && entry == freed_.frozen(size)) entry = broadcasts ? 1 : size;
  }
  if (std::ranges::equal(sizes, listed)) return {};
  return {{InputRepair::Kind::Sizes, {node, static_cast<uint32_t>(index)}, sizes}};
}

/// One tie for each axis, counted from the end.
std::vector<FrozenOperands::Tie> FrozenOperands::aligned_axes(NodeId node, size_t inputs, bool broadcasts) const {
  std::vector<Tie> found;
  for (size_t index = 0; index < inputs; ++index) {
    const Tensor& tensor = operand(node, index);
    for (int from_end = 1; tensor.ranked() && from_end <= tensor.rank(); ++from_end) {
      if (from_end > std::ssize(found)) found.push_back({.broadcasts = broadcasts});
      found[from_end - 1].axes.push_back({index, tensor.rank() - from_end});
    }
  }
  return found;
}

std::vector<FrozenOperands::Tie> FrozenOperands::ties(NodeId node) const {
  const Form form = match_.form(node);
  const size_t inputs = model_[node].inputs.size();
  const OpDef* def = table_.find(model_, node);
  if (def && def->is(Trait::Elementwise)) return aligned_axes(node, inputs, true);
  if (form != Form::MatMul && form != Form::Concat) return {{match_.batch_axes(node), false}};

  const std::optional<Concatenation> concat = form == Form::Concat ? match_.concatenation(node) : std::nullopt;
  std::vector<Tie> found = aligned_axes(node, concat ? concat->count : inputs, form == Form::MatMul);
  if (form == Form::MatMul) {
    found.erase(found.begin(), found.begin() + std::min<int64_t>(2, std::ssize(found)));
  } else {
    std::erase_if(found, [&](const Tie& tie) { return !concat || tie.axes[0].axis == concat->axis; });
  }
  return found;
}

void FrozenOperands::stretch(NodeId node, const Tie& tie, std::vector<InputRepair>& repairs) const {
  const auto size_at = [&](InputAxis at) {
    const Tensor& tensor = operand(node, at.input);
    return tensor.ranked() && at.axis < tensor.rank() ? tensor.size(at.axis) : Expr(-1);
  };
  const auto leader = std::ranges::find_if(tie.axes, [&](InputAxis at) { return freed_.varies(size_at(at)); });
  if (leader == tie.axes.end()) return;
  const Expr size = size_at(*leader);
  for (const InputAxis at : tie.axes) {
    if (size_at(at) != freed_.frozen(size) || (tie.broadcasts && size_at(at) == 1)) continue;
    const ValueId value = model_[node].inputs[at.input];
    const Tensor& fact = facts_[value];
    if ((size_at(at) == 1 && fact.from_data) || !uniformity_.holds(value, fact.rank() - at.axis))
      throw Frozen{node, format("pairs {} with axis {} of {}, which {}", size, at.axis, quote(model_[value].name),
                                fact.from_data ? "is still fixed: name the input that it comes from in --input too"
                                               : "holds elements for the exported size only")};
    auto repair = std::ranges::find_if(repairs, [&](const InputRepair& r) { return r.use.index == at.input; });
    if (repair == repairs.end())
      repair =
          repairs.insert(repair, {InputRepair::Kind::Stretch, {node, static_cast<uint32_t>(at.input)}, fact.sizes()});
    repair->sizes[at.axis] = tie.broadcasts ? 1 : size;
  }
}

}  // namespace sw
