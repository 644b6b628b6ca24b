#include "ops/rules/padded_parts.h"

#include "ops/rules/arithmetic.h"

namespace sw::rules {

SharedParts map_parts(const Tensor& x, FunctionRef<ElementRange(const ElementRange&)> change) {
  if (!x.parts) return nullptr;
  PaddedParts parts = *x.parts;
  parts.own = change(parts.own);
  parts.filler = change(parts.filler);
  return std::make_shared<const PaddedParts>(std::move(parts));
}

SharedParts scattered_parts(const Tensor& x) {
  if (!x.parts) return nullptr;
  PaddedParts parts = *x.parts;
  parts.outer.reset();
  return std::make_shared<const PaddedParts>(std::move(parts));
}

SharedParts binary_parts(Context& cx, Binary op, const Tensor& a, const Tensor& b, const Shape& shape) {
  if (is_division(op)) return nullptr;
  const auto combine = [&](const ElementRange& x, const ElementRange& y) {
    return apply(cx, op, x, y, false, a.dtype);
  };
  const bool are_aligned = has_parts_in_place(a) && has_parts_in_place(b) && a.shape == b.shape &&
                           a.parts->inner == b.parts->inner && a.parts->before == b.parts->before;
  if (are_aligned) {
    PaddedParts parts = *a.parts;
    parts.own = combine(parts.own, b.parts->own);
    parts.filler = combine(parts.filler, b.parts->filler);
    return std::make_shared<const PaddedParts>(std::move(parts));
  }
  const auto is_uniform = [](const ElementRange& range) { return range.low && range.low == range.high; };
  if (const ElementRange other = cx.range(b); a.parts && a.shape == shape && is_uniform(other))
    return map_parts(a, [&](const ElementRange& part) { return combine(part, other); });
  if (const ElementRange other = cx.range(a); b.parts && b.shape == shape && is_uniform(other))
    return map_parts(b, [&](const ElementRange& part) { return combine(other, part); });
  return nullptr;
}

}  // namespace sw::rules
