#include "ops/tensorflow/partial_shape.h"

#include <algorithm>

#include "analysis/records.h"

namespace sw::tensorflow {

PartialShape PartialShape::of_attribute(const Op& op, std::string_view name) {
  const Annotation* declared = op.find<const Annotation*>(name).value_or(nullptr);
  PartialShape shape;
  if (declared == nullptr || !declared->shape) return shape;
  shape.sizes.emplace();
  for (const DeclaredSize& size : *declared->shape) shape.sizes->emplace_back(size.value);
  return shape;
}

PartialShape PartialShape::of_tensor(Context& cx, const Tensor& encoded) {
  PartialShape shape;
  if (!encoded.ranked() || encoded.rank() != 1 || !encoded.has_values()) return shape;
  shape.sizes.emplace();
  for (const Expr size : encoded.values)
    shape.sizes->push_back(cx.provably(ge(size, 0)) ? std::optional(size) : std::nullopt);
  return shape;
}

Tensor PartialShape::as_tensor() const {
  if (!sizes) return Tensor::scalar(DType::Int64, -1);
  Exprs encoded;
  for (const std::optional<Expr>& size : *sizes) encoded.push_back(size.value_or(-1));
  return Tensor::vector(DType::Int64, encoded);
}

PartialShape PartialShape::of_handle(Context& cx, const Tensor& handle) {
  const std::span<const Tensor> fields = fields_of(handle);
  return fields.size() == 1 ? of_tensor(cx, fields[0]) : PartialShape();
}

bool PartialShape::is_complete() const { return sizes && std::ranges::count(*sizes, std::optional<Expr>()) == 0; }

PartialShape PartialShape::merged(Context& cx, const PartialShape& other) const {
  if (!sizes || !other.sizes) return sizes ? *this : other;
  cx.expect(sizes->size() == other.sizes->size(), "the rank must be {} as declared, not {}", sizes->size(),
            other.sizes->size());
  PartialShape both = other;
  for (size_t axis = 0; axis < sizes->size(); ++axis) {
    const std::optional<Expr>& own = (*sizes)[axis];
    std::optional<Expr>& size = (*both.sizes)[axis];
    if (own) size = size ? cx.require_equal(*size, *own, "axis {} must have the size that is declared", axis) : own;
  }
  return both;
}

Tensor PartialShape::impose(Context& cx, Tensor tensor) const {
  if (!sizes) return tensor;
  if (!tensor.ranked()) return cx.unchecked(instance(cx, tensor.dtype), "an input's rank is unknown");
  const PartialShape both = merged(cx, {{{tensor.sizes().begin(), tensor.sizes().end()}}});
  tensor.shape = both.instance(cx, tensor.dtype).shape;
  return tensor;
}

bool PartialShape::surely_holds(Context& cx, const Tensor& tensor) const {
  const auto fits = [&](const std::optional<Expr>& own, Expr size) { return !own || cx.provably_equal(*own, size); };
  return !sizes || (tensor.ranked() && std::ranges::equal(*sizes, tensor.sizes().span(), fits));
}

Tensor PartialShape::instance(Context& cx, DType dtype) const {
  if (!sizes) return Tensor::unranked(dtype);
  Shape shape;
  for (const std::optional<Expr>& size : *sizes)
    shape.push_back(size ? *size : cx.fresh("held", SymbolKind::Data, Bounds::at_least(0)));
  return {dtype, std::move(shape)};
}

Tensor held_by(Context& cx, const Tensor& handle, DType dtype) {
  Tensor held = PartialShape::of_handle(cx, handle).instance(cx, dtype);
  held.from_data = true;
  return held;
}

}  // namespace sw::tensorflow
