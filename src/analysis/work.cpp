#include "analysis/work.h"

#include "analysis/op_table.h"

namespace sw {
namespace {

const Shape& sizes_to_count(const Tensor& tensor) {
  if (!tensor.ranked()) throw Uncountable("a rank is unknown");
  return tensor.sizes();
}

Expr size_to_count(const Shape& sizes, int64_t axis) {
  const auto rank = static_cast<int64_t>(sizes.size());
  if (axis < -rank || axis >= rank) throw Uncountable("a tensor has too few axes");
  return sizes[static_cast<size_t>(axis < 0 ? axis + rank : axis)];
}

}  // namespace

const Shape& CostQuery::sizes(int input) const { return sizes_to_count(node.input(input)); }

Expr CostQuery::size(int input, int64_t axis) const { return size_to_count(sizes(input), axis); }

Expr CostQuery::count(int input) const { return node.has_input(input) ? product(sizes(input)) : 0; }

const Shape& CostQuery::result_sizes(int output) const { return sizes_to_count(node.output(output)); }

Expr CostQuery::result_size(int64_t axis, int output) const { return size_to_count(result_sizes(output), axis); }

Work work_of(const OpDef* def, const CostQuery& query) {
  if (!def) throw Uncountable("the operator has no rule");
  if (def->cost) return def->cost(query);
  const bool is_view = def->is(Trait::View) || (def->is_view && def->is_view(query.node));
  if (is_view || def->is(Trait::ShapeQuery | Trait::Forwards | Trait::Variable | Trait::EmptyList | Trait::NewArray))
    return {.moves_data = false};
  if (def->is(Trait::Permutes)) return {};
  if (def->is(Trait::Elementwise)) return {.other = query.result_count()};
  throw Uncountable("the operator has no count");
}

}  // namespace sw
