#include "ops/tensorflow/lists.h"

#include "ops/rules/indexing.h"
#include "ops/tensorflow/decode.h"
#include "ops/tensorflow/list_state.h"

namespace sw::tensorflow {
namespace {

Expr count_input(Op& op, int index) {
  const Expr count = op.element(op.input(index), "the number of items");
  op.require(ge(count, 0), "the number of items must not be negative");
  return count;
}

void require_places(Op& op, const Tensor& indices, const ListState& list) {
  rules::require_indices(op, indices, list.length, rules::NegativeIndex::Fails);
}

void write(Op& op, ListState& list, const Tensor& index, const Tensor& item) {
  const Expr place = op.element(index, "the index");
  if (list.grows == 0) {
    require_places(op, index, list);
  } else {
    op.require(ge(place, 0), "the index must not be negative");
    list.reach(op, place);
  }
  list.add(op, item, 1);
}

/// Writes the rows of `x`, and gives their number.
Expr write_rows(Op& op, ListState& list, const Tensor& x) {
  const bool ranked = has_rank_at_least(op, x, 1);
  const Expr rows = ranked ? x.size(0) : op.unknown_size();
  list.add(op, ranked ? Tensor(x.dtype, part(x.sizes(), 1)) : x.like(), rows);
  return rows;
}

void scatter(Op& op, ListState& list, const Tensor& indices, const Tensor& x) {
  const Expr rows = op.require_equal(write_rows(op, list, x), op.sizes(indices, 1, "the indices")[0],
                                     "there must be one index for each row");
  if (list.grows == 0) return require_places(op, indices, list);
  const ElementRange range = op.range(indices);
  if (!range.attained || !range.low || !op.provably(ge(*range.low, 0))) op.unchecked("the indices are not known");
  list.reach(op, select(eq(rows, 0), -1, range.attained && range.high ? *range.high : op.unknown_size()));
}

Tensor gather(Op& op, const ListState& list, const Tensor& indices, DType dtype) {
  require_places(op, indices, list);
  return list.stacked(op, dtype, op.sizes(indices, 1, "the indices")[0]);
}

Tensors concatenate(Op& op, const ListState& list, DType dtype) {
  return {list.concatenated(op, dtype), Tensor(DType::Int64, Shape{list.length})};
}

// TensorList

DType item_type(const Op& op) { return type_attribute(op, "element_dtype"); }

ListState new_list(Op& op, Expr length, int shape_input) {
  return ListState::empty(length, PartialShape::of_tensor(op, op.input(shape_input)), item_type(op));
}

/// The list in input 0, with what the node's own `element_shape` input adds.
ListState list_with_shape(Op& op, int shape_input) {
  ListState list = ListState::of(op, op.input(0));
  if (const Tensor* shape = op.optional_input(shape_input))
    list.declared = list.declared.merged(op, PartialShape::of_tensor(op, *shape));
  return list;
}

Tensor list_from_tensor(Op& op) {
  ListState list = new_list(op, 0, 1);
  list.length = write_rows(op, list, op.input(0));
  return list.carried_by(DType::Variant);
}

Tensor empty_list(Op& op) {
  if (op.element(op.input(1), "the most items") != -1) op.unchecked("the list's capacity is not followed");
  return new_list(op, 0, 0).carried_by(DType::Variant);
}

Tensor list_scatter(Op& op) {
  const Expr given = op.optional_input(3) ? op.element(op.input(3), "the number of items") : -1;
  ListState list = new_list(op, max(given, 0), 2);
  list.grows = indicator(lt(given, 0));
  scatter(op, list, op.input(1), op.input(0));
  list.grows = 0;
  return list.carried_by(DType::Variant);
}

Tensor list_scatter_into(Op& op) {
  ListState list = ListState::of(op, op.input(0));
  list.grows = 1;
  scatter(op, list, op.input(2), op.input(1));
  list.grows = 0;
  return list.carried_by(DType::Variant);
}

Tensor list_set(Op& op) {
  ListState list = ListState::of(op, op.input(0));
  list.grows = op.flag("resize_if_index_out_of_bounds") ? 1 : 0;
  write(op, list, op.input(1), op.input(2));
  list.grows = 0;
  return list.carried_by(DType::Variant);
}

Tensor list_get(Op& op) {
  const ListState list = list_with_shape(op, 2);
  require_places(op, op.input(1), list);
  return list.item(op, item_type(op));
}

Tensor list_push(Op& op) {
  ListState list = ListState::of(op, op.input(0));
  list.add(op, op.input(1), 1);
  list.length += 1;
  return list.carried_by(DType::Variant);
}

Tensors list_pop(Op& op) {
  ListState list = ListState::of(op, op.input(0));
  op.require(ge(list.length, 1), "the list must not be empty");
  list.length -= 1;
  return {list.carried_by(DType::Variant), list_with_shape(op, 1).item(op, item_type(op))};
}

Tensor list_resize(Op& op) {
  ListState list = ListState::of(op, op.input(0));
  list.length = count_input(op, 1);
  return list.carried_by(DType::Variant);
}

Tensor list_stack(Op& op) {
  const ListState list = list_with_shape(op, 1);
  const int64_t stated = op.integer("num_elements", -1);
  const Expr count =
      stated < 0 ? list.length : op.require_equal(list.length, stated, "the list must have 'num_elements' items");
  return list.stacked(op, item_type(op), count);
}

Tensors list_concat(Op& op) {
  ListState list = list_with_shape(op, 1);
  list.declared = list.declared.merged(op, PartialShape::of_attribute(op, "element_shape"));
  return concatenate(op, list, item_type(op));
}

// TensorArray. Its flow is the last input of each operator.

ListState array_of(Op& op) { return ListState::of(op, op.input(op.input_count() - 1)); }

/// An array is written once per slot, so as many writes as slots fill it.
ListState array_to_read(Op& op) {
  ListState array = array_of(op);
  array.declared = array.declared.merged(op, PartialShape::of_attribute(op, "element_shape"));
  if (!array.declared.is_complete() && !op.provably(ge(array.written.length, array.length)))
    op.unchecked("a slot that is read may not have been written");
  return array;
}

Tensors new_array(Op& op) {
  ListState array = ListState::empty(count_input(op, 0), PartialShape::of_attribute(op, "element_shape"),
                                     type_attribute(op, "dtype"));
  op.note_assumption("a TensorArray is used with the flow of its latest write");
  array.grows = op.flag("dynamic_size") ? 1 : 0;
  return {Tensor(DType::Resource, Shape{2}), array.carried_by(DType::Float32)};
}

Tensor array_write(Op& op) {
  ListState array = array_of(op);
  write(op, array, op.input(1), op.input(2));
  return array.carried_by(DType::Float32);
}

Tensor array_scatter(Op& op) {
  ListState array = array_of(op);
  scatter(op, array, op.input(1), op.input(2));
  return array.carried_by(DType::Float32);
}

Tensor array_read(Op& op) {
  const ListState array = array_to_read(op);
  require_places(op, op.input(1), array);
  return array.item(op, type_attribute(op, "dtype"));
}

Tensors array_concat(Op& op) {
  ListState array = array_of(op);
  PartialShape rest = PartialShape::of_attribute(op, "element_shape_except0");
  if (rest.sizes) rest.sizes->insert(rest.sizes->begin(), std::nullopt);
  array.declared = array.declared.merged(op, rest);
  return concatenate(op, array, type_attribute(op, "dtype"));
}

}  // namespace

void add_list_ops(Operators& ops) {
  ops.add("EmptyTensorList", empty_list, Trait::EmptyList);
  ops.add(
      "TensorListReserve", [](Op& op) { return new_list(op, count_input(op, 1), 0).carried_by(DType::Variant); },
      Trait::EmptyList);
  ops.add("TensorListFromTensor", list_from_tensor);
  ops.add("TensorListScatter TensorListScatterV2", list_scatter);
  ops.add("TensorListScatterIntoExistingList", list_scatter_into);
  ops.add("TensorListSetItem", list_set);
  ops.add("TensorListGetItem", list_get);
  ops.add("TensorListPushBack", list_push);
  ops.add("TensorListPopBack", list_pop);
  ops.add("TensorListResize", list_resize);
  ops.add("TensorListStack", list_stack);
  ops.add("TensorListConcat TensorListConcatV2", list_concat);
  ops.add("TensorListGather", [](Op& op) { return gather(op, list_with_shape(op, 2), op.input(1), item_type(op)); });
  ops.add("TensorListLength",
          [](Op& op) { return Tensor::scalar(DType::Int32, ListState::of(op, op.input(0)).length); });

  ops.add("TensorArrayV3", new_array, Trait::Impure | Trait::NewArray);
  ops.add("TensorArrayWriteV3", array_write,
          {.traits = Trait::Impure, .writes_array = ArrayWrite{.items = 2, .slot = 1}});
  ops.add("TensorArrayScatterV3", array_scatter, {.traits = Trait::Impure, .writes_array = ArrayWrite{.items = 2}});
  ops.add("TensorArrayReadV3", array_read, Trait::Impure);
  ops.add("TensorArrayConcatV3", array_concat, Trait::Impure);
  ops.add(
      "TensorArrayGatherV3",
      [](Op& op) { return gather(op, array_to_read(op), op.input(1), type_attribute(op, "dtype")); }, Trait::Impure);
  ops.add("TensorArraySizeV3", [](Op& op) { return Tensor::scalar(DType::Int32, array_of(op).length); }, Trait::Impure);
  ops.add("TensorArrayCloseV3", [](Op&) { return Tensors(); }, Trait::Impure);
}

}  // namespace sw::tensorflow
