// Operators that read or write at given places, and those that choose elements by their values.
#include "ops/rules/indexing.h"

#include "ops/rules/elements.h"
#include "ops/rules/reshaping.h"
#include "ops/rules/selecting.h"
#include "ops/tensorflow/decode.h"
#include "ops/tensorflow/partial_shape.h"

namespace sw::tensorflow {
namespace {

constexpr rules::NegativeIndex kNegativeFails = rules::NegativeIndex::Fails;

Tensor gather(Op& op) {
  const Tensor& x = op.input(0);
  const Tensor& indices = op.input(1);
  int64_t batch_axes = op.integer("batch_dims", 0);
  const std::optional<int64_t> axis = op.optional_input(2) ? axis_input(op, 2) : 0;
  if (!axis || (batch_axes < 0 && !indices.ranked())) return op.unranked(x.dtype);
  if (batch_axes < 0) batch_axes += indices.rank();
  return rules::gather(op, x, indices, *axis, kNegativeFails, batch_axes);
}

Tensor gather_from_variable(Op& op) {
  const int64_t batch_axes = op.integer("batch_dims", 0);
  const Tensor held = held_by(op, op.input(0), type_attribute(op, "dtype"));
  if (batch_axes < 0) return op.unranked(held.dtype);
  return rules::gather(op, held, op.input(1), batch_axes, kNegativeFails, batch_axes);
}

/// Otherwise an index out of range is skipped, or gives zeros.
bool checks_indices(const Op& op) { return op.text("bad_indices_policy", "") != "IGNORE"; }

/// The indices, with nothing known of them that could make a requirement.
Tensor checked_indices(Op& op, int index) {
  if (checks_indices(op)) return op.input(index);
  Tensor indices = op.input(index).like();
  indices.from_data = true;
  return indices;
}

Tensor gather_nd(Op& op) {
  const Tensor x = checks_indices(op) ? op.input(0) : op.input(0).like();
  if (x.ranked() && has_rank_at_least(op, op.input(1), 1)) {
    const Shape places = part(op.input(1).sizes(), 0, op.input(1).rank() - 1);
    op.require(rules::is_empty(places) || !rules::is_empty(x.sizes()), "nothing can be gathered from an empty tensor");
  }
  return rules::gather_nd(op, x, checked_indices(op, 1), 0, kNegativeFails);
}

Tensor scatter_into(Op& op, const Tensor& x, int first_input, rules::Update update) {
  Tensor indices = checked_indices(op, first_input);
  if (indices.ranked() && indices.rank() == 1) {  // A vector is a list of indices into the first axis.
    indices = indices.reshaped(Shape{indices.size(0), 1});
  }
  return rules::scatter_nd(op, x, indices, op.input(first_input + 1), update, kNegativeFails).like();
}

Tensor scatter_nd(Op& op) {
  const Tensor zeros(op.input(1).dtype, sizes_input(op, 2, "the shape"), {});
  return scatter_into(op, zeros, 0, rules::Update::Combines);
}

Tensor scatter_rows(Op& op, const Tensor& x) {
  const Tensor& indices = op.input(1);
  const Tensor& updates = op.input(2);
  if (!has_rank_at_least(op, x, 1) || !has_rank_at_least(op, indices, 0)) return x.like();
  rules::require_indices(op, indices, x.size(0), kNegativeFails);
  if (!updates.ranked() || updates.rank() > 0)
    op.require_shape(&updates, joined(indices.sizes(), part(x.sizes(), 1)), "the updates");
  return x.like();
}

Tensors scatter_into_variable(Op& op) {
  scatter_rows(op, held_by(op, op.input(0), op.input(2).dtype));
  return {};
}

Tensor where(Op& op) { return rules::transpose(op, rules::nonzero(op, op.input(0)), std::nullopt); }

Tensors top_k(Op& op) {
  const Expr k = op.optional_input(1) ? op.element(op.input(1), "k") : op.attr<int64_t>("k");
  return rules::top_k(op, op.input(0), k, -1, type_attribute(op, "index_type", DType::Int32));
}

Tensors unique(Op& op) {
  Tensor x = op.input(0);
  const std::optional<Ints> axes = op.optional_input(1) ? constant_input(op, 1, "the axis") : Ints();
  if (!axes) return {resized(op, x)};
  if (axes->empty()) x.shape = op.sizes(x, 1, "the input");
  Tensors found = rules::unique(op, x, axes->empty() ? 0 : axes->front(), type_attribute(op, "out_idx", DType::Int32));
  return {found[0], found[2], found[3]};
}

Tensors list_difference(Op& op) {
  const Tensor& x = op.input(0);
  const Expr size = op.sizes(x, 1, "the input")[0];
  op.sizes(op.input(1), 1, "the values to leave out");
  const DType index_type = type_attribute(op, "out_idx", DType::Int32);
  const std::optional<Ints> all = x.constant_values();
  const std::optional<Ints> unwanted = op.input(1).constant_values();
  if (!all || !unwanted || size.offset() > kMaxTrackedElements) {
    const Shape kept{op.data_size("kept", size)};
    return {rules::drawn_from(op, x, kept, rules::Keeps::Some), rules::indices_below(index_type, kept, size)};
  }
  Exprs values, places;
  for (int64_t i = 0; i < std::ssize(*all); ++i) {
    if (std::ranges::find(*unwanted, (*all)[i]) != unwanted->end()) continue;
    values.push_back((*all)[i]);
    places.push_back(i);
  }
  return {Tensor::vector(x.dtype, values), Tensor::vector(index_type, places)};
}

Tensors partition(Op& op) {
  const Tensor& data = op.input(0);
  const Tensor& parts = op.input(1);
  if (!has_rank_at_least(op, parts, 0) || !has_rank_at_least(op, data, parts.rank()))
    return Tensors(op.output_count(), Tensor::unranked(data.dtype));
  op.require_shape(&parts, part(data.sizes(), 0, parts.rank()), "the partitions");
  rules::require_indices(op, parts, op.output_count(), kNegativeFails);
  Tensors pieces;
  for (int i = 0; i < op.output_count(); ++i)
    pieces.emplace_back(data.dtype, joined({op.data_size("part", parts.count())}, part(data.sizes(), parts.rank())));
  return pieces;
}

Tensor stitch(Op& op) {
  const int count = op.input_count() / 2;
  const Tensor& indices = op.input(0);
  const Tensor& data = op.input(count);
  op.unchecked("the pieces are not compared with each other");
  if (!indices.ranked() || !has_rank_at_least(op, data, indices.rank())) return Tensor::unranked(data.dtype);
  return {data.dtype, joined({op.data_size("rows", std::nullopt)}, part(data.sizes(), indices.rank()))};
}

Tensor search_sorted(Op& op) {
  const Shape sorted = op.sizes(op.input(0), 2, "the sorted rows");
  const Shape values = op.sizes(op.input(1), 2, "the values");
  op.require_equal(sorted[0], values[0], "there must be values for each row");
  return rules::indices_below(type_attribute(op, "out_type", DType::Int32), values, sorted[1] + 1);
}

Tensor sparse_to_dense(Op& op) {
  return op.unchecked(Tensor(op.input(2).dtype, sizes_input(op, 1, "the shape"), {}), "the indices are not checked");
}

}  // namespace

void add_indexing_ops(Operators& ops) {
  ops.add("Gather GatherV2", gather);
  ops.add("ResourceGather", gather_from_variable, Trait::Impure);
  ops.add("GatherNd", gather_nd);
  ops.add("ScatterNd", scatter_nd);
  const auto scatter_into_input = [](Op& op) { return scatter_into(op, op.input(0), 1, rules::Update::Combines); };
  ops.add("TensorScatterUpdate TensorScatterAdd TensorScatterSub TensorScatterMin TensorScatterMax",
          +scatter_into_input);
  ops.add("ScatterNdUpdate ScatterNdAdd ScatterNdSub", +scatter_into_input, Trait::Impure);
  ops.add(
      "ScatterUpdate ScatterAdd ScatterSub ScatterMul ScatterDiv ScatterMin ScatterMax",
      [](Op& op) { return scatter_rows(op, op.input(0)); }, Trait::Impure);
  ops.add("ResourceScatterUpdate ResourceScatterAdd ResourceScatterSub", scatter_into_variable, Trait::Impure);
  ops.add("SparseToDense", sparse_to_dense);

  ops.add("Where", where);
  ops.add("TopK TopKV2", top_k);
  ops.add("Unique UniqueV2 UniqueWithCounts UniqueWithCountsV2", unique);
  ops.add("ListDiff", list_difference);
  ops.add("DynamicPartition", partition);
  ops.add("DynamicStitch ParallelDynamicStitch", stitch);
  ops.add("LowerBound UpperBound", search_sorted);
}

}  // namespace sw::tensorflow
