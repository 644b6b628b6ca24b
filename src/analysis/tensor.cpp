#include "analysis/tensor.h"

#include <algorithm>
#include <cmath>

#include "symbolic/scope.h"

namespace sw {

Tensor Tensor::unranked(DType type) { return {type, std::nullopt, {}}; }

Tensor Tensor::unreached() {
  Tensor tensor;
  tensor.reached = false;
  return tensor;
}

Tensor Tensor::scalar(DType type, Expr value) { return {type, Shape(), {value}}; }

Tensor Tensor::vector(DType type, std::span<const Expr> elements) {
  Tensor tensor(type, {std::ssize(elements)});
  if (std::ssize(elements) <= kMaxTrackedElements) tensor.values.assign(elements.begin(), elements.end());
  return tensor;
}

Tensor Tensor::of(const Constant& constant) {
  Tensor tensor(constant.dtype, Shape(constant.shape.begin(), constant.shape.end()));
  tensor.constant = &constant;
  if (constant.count() <= kMaxTrackedElements)
    if (const std::optional<Ints> elements = constant.integers())
      tensor.values.assign(elements->begin(), elements->end());
  return tensor;
}

Tensor Tensor::holding(Contents contents) {
  Tensor tensor;
  tensor.contents = std::make_shared<const Contents>(std::move(contents));
  return tensor;
}

std::optional<Ints> Tensor::static_shape() const { return shape ? as_numbers(*shape) : std::nullopt; }

std::optional<int64_t> Tensor::static_count() const {
  if (!shape) return std::nullopt;
  int64_t count = 1;
  for (const Expr size : *shape)
    if (!size.is_constant() || __builtin_mul_overflow(count, size.offset(), &count)) return std::nullopt;
  return count;
}

bool Tensor::has_values() const { return !values.empty() || (is_integer_or_bool(dtype) && static_count() == 0); }

std::optional<Ints> Tensor::constant_values() const {
  if (has_values()) return as_numbers(values);
  return constant ? constant->integers() : std::nullopt;
}

std::optional<std::vector<Real>> Tensor::real_values() const {
  if (dtype != DType::Float32 && dtype != DType::Float64) return std::nullopt;
  if (!reals.empty() || static_count() == 0) return reals;
  if (!constant || constant->count() > kMaxTrackedElements) return std::nullopt;
  const std::optional<std::vector<double>> numbers = constant->reals();
  if (!numbers || !std::ranges::all_of(*numbers, [](double x) { return std::isfinite(x); })) return std::nullopt;
  return std::vector<Real>(numbers->begin(), numbers->end());
}

Tensor Tensor::reshaped(std::optional<Shape> sizes) const {
  Tensor result(dtype, std::move(sizes), values);
  result.reals = reals;
  result.range = range;
  result.float_range = float_range;
  result.formula = formula;
  result.parts = parts;
  result.constant = constant;
  return result;
}

Contents summarized(const Contents& contents, Scope& scope) {
  Contents summary{.container = contents.container, .length = contents.length, .dtype = contents.dtype};
  if (!contents.items) return contents;
  const Tensors& items = *contents.items;
  const auto same_rank = [&](const Tensor& item) { return item.ranked() && item.rank() == items[0].rank(); };
  if (items.empty() || !std::ranges::all_of(items, same_rank)) return summary;

  for (ItemAxis& axis : summary.axes.emplace(items[0].sizes().size())) {
    const auto index = static_cast<int>(&axis - summary.axes->data());
    axis = {.common = items[0].size(index), .total = 0, .bounds = Bounds::empty()};
    for (const Tensor& item : items) {
      if (axis.common && !scope.provably_equal(*axis.common, item.size(index))) axis.common.reset();
      *axis.total += item.size(index);
      axis.bounds = join(axis.bounds, scope.bounds(item.size(index)));
    }
  }
  return summary;
}

void for_each_expr(Tensor& tensor, FunctionRef<void(Expr&)> change) {
  const auto if_present = [&](std::optional<Expr>& e) {
    if (e) change(*e);
  };
  if (tensor.shape)
    for (Expr& size : *tensor.shape) change(size);
  for (Expr& value : tensor.values) change(value);
  if_present(tensor.range.low);
  if_present(tensor.range.high);
  if (!tensor.contents) return;

  Contents contents = *tensor.contents;
  change(contents.length);
  if (contents.items)
    for (Tensor& item : *contents.items) for_each_expr(item, change);
  if (contents.axes) {
    for (ItemAxis& axis : *contents.axes)
      for (std::optional<Expr>* e : {&axis.common, &axis.total, &axis.chunk}) if_present(*e);
  }
  tensor.contents = std::make_shared<const Contents>(std::move(contents));
}

bool all_exprs(const Tensor& tensor, FunctionRef<bool(Expr)> passes) {
  const auto is_number = [](Real real) { return real.constant().has_value(); };
  if (tensor.contents || tensor.either || tensor.parts || tensor.formula ||
      !std::ranges::all_of(tensor.reals, is_number))
    return false;
  const auto is_fine = [&](Expr e) { return e.is_constant() || passes(e); };
  return (!tensor.shape || std::ranges::all_of(*tensor.shape, is_fine)) &&
         std::ranges::all_of(tensor.values, is_fine) && is_fine(tensor.range.low.value_or(0)) &&
         is_fine(tensor.range.high.value_or(0));
}

std::string to_string(const Shape& shape) { return "[" + join(shape, ", ") + "]"; }

std::string to_string(const Tensor& tensor) {
  if (!tensor.reached) return "never computed";
  if (const Contents* held = tensor.contents.get()) {
    if (held->container == Container::Sequence) return format("sequence of {} {}", held->length, held->dtype);
    if (held->container == Container::Record) return "a handle";
    return format("{} of {}", held->container == Container::Map ? "map" : "optional", held->dtype);
  }
  return format("{}{}", tensor.dtype, tensor.shape ? to_string(*tensor.shape) : "[...]");
}

}  // namespace sw
