#include "rewrite/generalize/uniform.h"

#include <algorithm>

#include "kernels/walk.h"

namespace sw {
namespace {

/// Exporters spread a constant within a few nodes of where it is used.
constexpr int kDeepest = 8;

bool repeats_along(std::string_view bytes, size_t width, const Ints& shape, size_t axis) {
  const size_t slice = width * count_from(shape, axis + 1);
  const size_t block = slice * shape[axis];
  for (size_t start = 0; block > 0 && start + block <= bytes.size(); start += block)
    if (bytes.substr(start, block - slice) != bytes.substr(start + slice, block - slice)) return false;
  return width > 0;
}

Expr count_after(const Tensor& tensor, int from_end) { return product(tensor.sizes().span().last(from_end - 1)); }

}  // namespace

bool Uniformity::holds(ValueId value, int from_end, int depth) const {
  const Tensor& fact = facts_[value];
  if (!fact.ranked()) return false;
  if (from_end > fact.rank() || fact.size(-from_end) == 1) return true;
  const std::optional<Ints> shape = fact.static_shape();
  if (shape && fact.constant && fact.constant->bytes())
    return repeats_along(*fact.constant->bytes(), bit_width(fact.dtype) / 8, *shape, shape->size() - from_end);
  return model_[value].producer && depth < kDeepest && follows_from_inputs(model_[value].producer, from_end, depth + 1);
}

bool Uniformity::follows_from_inputs(NodeId id, int from_end, int depth) const {
  const Node& node = model_[id];
  const OpDef* def = table_.find(model_, id);
  if (!def || def->is(Trait::Impure) || node.inputs.empty()) return false;
  const ValueId data = node.inputs[0];
  const Tensor& result = facts_[node.outputs[0]];
  switch (match_.form(id)) {
    case Form::Fill: return true;
    case Form::Expand:
    case Form::Slice:
    case Form::Split:
    case Form::Tile: return holds(data, from_end, depth);
    case Form::Transpose: {
      const std::optional<Ints> order = match_.permutation(id);
      return order && holds(data, result.rank() - static_cast<int>((*order)[result.rank() - from_end]), depth);
    }
    default: break;
  }
  if (def->is(Trait::Elementwise))
    return std::ranges::all_of(node.inputs, [&](ValueId input) { return !input || holds(input, from_end, depth); });
  if (!def->is(Trait::View) || !facts_[data].ranked() || !result.ranked()) return false;
  for (int axis = 1; axis <= facts_[data].rank(); ++axis)
    if (facts_[data].size(-axis) == result.size(-from_end) &&
        count_after(facts_[data], axis) == count_after(result, from_end))
      return holds(data, axis, depth);
  return false;
}

}  // namespace sw
