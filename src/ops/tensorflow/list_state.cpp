#include "ops/tensorflow/list_state.h"

#include "analysis/records.h"
#include "ops/tensorflow/decode.h"
#include "ops/tensorflow/lists.h"

namespace sw::tensorflow {
namespace {

enum Field : uint8_t { kLength, kDeclared, kWritten, kGrows, kFieldCount };

Expr number_in(Context& cx, const Tensor& field, const Bounds& bounds) {
  return field.values.size() == 1 ? cx.simplify(field.values[0]) : cx.unknown_size(bounds);
}

}  // namespace

ListState ListState::empty(Expr length, PartialShape declared, DType dtype) {
  return {length, std::move(declared), {.length = 0, .dtype = dtype}};
}

ListState ListState::of(Context& cx, const Tensor& carrier) {
  const Tensors unknown(kFieldCount);
  const std::span<const Tensor> fields = fields_of(carrier).size() == kFieldCount ? fields_of(carrier) : unknown;
  if (!fields[kWritten].contents) cx.unchecked("nothing is known of the list's items");
  return {number_in(cx, fields[kLength], Bounds::at_least(0)), PartialShape::of_tensor(cx, fields[kDeclared]),
          fields[kWritten].contents ? *fields[kWritten].contents : Contents{.length = cx.unknown_size()},
          number_in(cx, fields[kGrows], Bounds::between(0, 1))};
}

Tensor ListState::carried_by(DType dtype) const {
  return with_fields(Tensor(dtype, Shape()), {Tensor::scalar(DType::Int64, length), declared.as_tensor(),
                                              Tensor::holding(written), Tensor::scalar(DType::Int64, grows)});
}

void ListState::add(Context& cx, const Tensor& given, Expr count) {
  const Tensor item = declared.impose(cx, given);
  const bool is_first = written.length == 0;
  written.length += count;
  if (!item.ranked() || (!is_first && (!written.axes || written.axes->size() != item.sizes().size()))) {
    written.axes.reset();
    return;
  }
  if (is_first) written.axes.emplace(item.sizes().size());
  for (int axis = 0; axis < item.rank(); ++axis) {
    ItemAxis& all = (*written.axes)[axis];
    const Expr size = cx.simplify(item.size(axis));
    const bool agrees = is_first || (all.common && cx.provably_equal(*all.common, size));
    all = {.common = agrees ? std::optional(size) : std::nullopt,
           .bounds = is_first ? cx.bounds(size) : join(all.bounds, cx.bounds(size))};
  }
}

void ListState::reach(Context& cx, Expr last_index) {
  if (grows != 0 && grows != 1) cx.unchecked("it is not known whether the list may grow");
  if (grows == 0)
    cx.require_of(last_index, length, lt(last_index, length), "the index must be below the list's length");
  else
    length = max(length, last_index + 1);
}

Tensor ListState::item(Context& cx, DType dtype, Cond reads) const {
  if (declared.is_complete()) return declared.instance(cx, dtype);
  cx.require(implies(reads, ge(written.length, 1)), "with no item written, the items' shape must be declared in full");
  if (!written.axes) return cx.unchecked(declared.instance(cx, dtype), "the items' shape is unknown");
  Shape shape;
  for (const ItemAxis& axis : *written.axes)
    shape.push_back(axis.common ? *axis.common : cx.fresh("item", SymbolKind::Unknown, axis.bounds));
  return declared.impose(cx, {dtype, std::move(shape)});
}

void ListState::require_uniform(Context& cx, size_t first_axis) const {
  for (size_t axis = first_axis; written.axes && axis < written.axes->size(); ++axis)
    if (!(*written.axes)[axis].common) cx.unchecked("the items may differ in shape");
}

Tensor ListState::stacked(Context& cx, DType dtype, Expr count) const {
  if (!declared.is_complete()) cx.require(ge(count, 1), "to stack no items, their shape must be declared in full");
  require_uniform(cx, 0);
  Tensor all = item(cx, dtype);
  if (all.shape) all.shape = joined({count}, all.sizes());
  return all;
}

Tensor ListState::concatenated(Context& cx, DType dtype) const {
  cx.unchecked("the lengths of the items are not followed one by one");
  // With no item, the declared shape alone decides the result's, and it may say less than this record.
  if (!written.axes || written.axes->empty()) return Tensor::unranked(dtype);
  const bool has_items = cx.provably(ge(length, 1) && ge(written.length, length));
  if (!has_items && !declared.sizes) cx.require(ge(length, 1), "to join no items, their shape must be declared");
  Shape shape;
  for (const ItemAxis& axis : *written.axes)
    shape.push_back(axis.common ? *axis.common : cx.fresh("item", SymbolKind::Unknown, axis.bounds));
  const ItemAxis& first = written.axes->front();
  const Bounds total = meet(cx.bounds(length) * Bounds::between(0, first.bounds.upper()), Bounds::at_least(0));
  shape[0] = first.common && has_items ? length * *first.common : cx.fresh("rows", SymbolKind::Data, total);
  if (declared.sizes && declared.sizes->size() == shape.size())
    for (size_t axis = 1; axis < shape.size(); ++axis) shape[axis] = (*declared.sizes)[axis].value_or(shape[axis]);
  return {dtype, std::move(shape)};
}

std::shared_ptr<const Contents> final_contents(const Tensor& handle) {
  const std::span<const Tensor> fields = fields_of(handle);
  if (handle.dtype != DType::Variant || fields.size() != kFieldCount) return nullptr;
  if (!fields[kWritten].contents || fields[kLength].values.size() != 1) return nullptr;
  Contents sequence = *fields[kWritten].contents;
  sequence.length = fields[kLength].values[0];
  if (sequence.axes)
    for (ItemAxis& axis : *sequence.axes) axis.total.reset();
  return std::make_shared<const Contents>(std::move(sequence));
}

}  // namespace sw::tensorflow
