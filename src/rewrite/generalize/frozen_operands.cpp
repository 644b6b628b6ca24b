#include "rewrite/generalize/frozen_operands.h"

#include <algorithm>
#include <utility>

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

std::vector<FrozenOperands::Tie> FrozenOperands::ties(NodeId node) const {
  const OpDef* def = table_.find(model_, node);
  const NodeView view(model_, node, facts_);
  std::vector<Tie> found;
  for (int input = 0; input < view.input_count(); ++input) {
    for (int axis = 0; axis < view.rank(input).value_or(0); ++axis) {
      const AxisUse use = axis_use(def, view, {input, axis});
      if (!use.is_kept() || *use.to < 0 || *use.to >= kMaxRank) continue;
      if (*use.to >= std::ssize(found)) found.resize(*use.to + 1);
      found[*use.to].push_back({{input, axis}, use.broadcasts});
    }
  }
  return found;
}

void FrozenOperands::stretch(NodeId node, const Tie& tie, std::vector<InputRepair>& repairs) const {
  const auto size_at = [&](InputAxis at) { return operand(node, at.input).size(at.axis); };
  const auto leader = std::ranges::find_if(tie, [&](InputAxis at) { return freed_.varies(size_at(at)); });
  if (leader == tie.end()) return;
  const Expr size = size_at(*leader);
  for (const TiedAxis at : tie) {
    if (size_at(at) != freed_.frozen(size) || (at.broadcasts && size_at(at) == 1)) continue;
    const ValueId value = model_[node].inputs[at.input];
    const Tensor& fact = facts_[value];
    if ((size_at(at) == 1 && fact.from_data) || !uniformity_.holds(value, fact.rank() - at.axis))
      throw Frozen{node, format("pairs {} with axis {} of {}, which {}", size, at.axis, quote(model_[value].name),
                                fact.from_data ? "is still fixed: name the input that it comes from in --input too"
                                               : "holds elements for the exported size only")};
    auto repair =
        std::ranges::find_if(repairs, [&](const InputRepair& r) { return std::cmp_equal(r.use.index, at.input); });
    if (repair == repairs.end())
      repair =
          repairs.insert(repair, {InputRepair::Kind::Stretch, {node, static_cast<uint32_t>(at.input)}, fact.sizes()});
    repair->sizes[at.axis] = at.broadcasts ? 1 : size;
  }
}

}  // namespace sw
