#include "rewrite/generalize/table.h"

#include <algorithm>
#include <cmath>

#include "kernels/walk.h"

namespace sw {

std::vector<int> FrozenTable::growing_axes() const {
  std::vector<int> axes;
  for (int axis = 0; axis < rank(); ++axis)
    if (!sizes[axis].is_constant()) axes.push_back(axis);
  return axes;
}

int64_t FrozenTable::stride(int axis) const { return count_from(shape, axis + 1); }

Ints FrozenTable::column_shape() const {
  Ints result = shape;
  for (const int axis : growing_axes()) result[axis] = 1;
  return result;
}

std::vector<size_t> FrozenTable::columns() const {
  const Ints starts = column_shape();
  Walk walk(starts, dense_strides(shape));
  std::vector<size_t> found(count_from(starts, 0));
  std::ranges::generate(found, [&] { return walk.next(); });
  return found;
}

std::vector<double> FrozenTable::along(int axis, size_t column) const {
  const size_t step = stride(axis);
  std::vector<double> found(shape[axis]);
  for (size_t i = 0; i < found.size(); ++i) found[i] = elements[column + i * step];
  return found;
}

bool FrozenTable::are_equal(int axis, int64_t row, int64_t other) const {
  const int64_t step = stride(axis);
  for (const double* block = elements.data(); block != elements.data() + elements.size(); block += step * shape[axis])
    if (!std::equal(block + row * step, block + (row + 1) * step, block + other * step)) return false;
  return true;
}

FrozenTable FrozenTable::rows(int axis, const Ints& kept) const {
  FrozenTable result{dtype, shape, sizes};
  result.sizes[axis] = result.shape[axis] = std::ssize(kept);
  const int64_t step = stride(axis);
  for (const double* block = elements.data(); block != elements.data() + elements.size(); block += step * shape[axis])
    for (const int64_t row : kept)
      result.elements.insert(result.elements.end(), block + row * step, block + (row + 1) * step);
  return result;
}

double FrozenTable::rounding() const {
  // A float64 table is often a float32 one that was widened.
  return is_float(dtype) ? std::ldexp(4.0, -std::min(significand_bits(dtype), significand_bits(DType::Float32))) : 0;
}

double Coordinate::at(int64_t index, const FreedSizes& freed) const {
  const auto exported = [&](Expr e) { return static_cast<double>(freed.frozen(e).offset()); };
  return (static_cast<double>(index) + exported(halves) / 2) / exported(divisor);
}

ValueId Coordinate::build(Emitter& emit, const Shape& sizes, DType dtype) const {
  ValueId value = emit.positions(sizes[axis], axis, static_cast<int>(sizes.size()));
  const std::optional<Expr> shift = exact_quotient(halves, 2);
  if (shift && *shift != 0) value = emit.compute(SizeOp::Add, value, emit.scalar(*shift));
  value = emit.cast(value, dtype);
  if (!shift) value = emit.compute(SizeOp::Add, value, emit.scalar(SizeRatio{halves, 2}, dtype));
  // A single point lies at the start of its span.
  return divisor == 1 ? value : emit.compute(SizeOp::Quotient, value, emit.scalar(max(divisor, 1), dtype));
}

ValueId WeightedCoordinates::build(Emitter& emit, const Shape& sizes, const Ints& column_shape, DType dtype) const {
  std::optional<ValueId> total;
  for (const auto& [coordinate, weights] : terms) {
    ValueId term = coordinate.build(emit, sizes, dtype);
    if (weights != std::vector{1.0}) term = emit.compute(SizeOp::Mul, term, emit.literal(dtype, column_shape, weights));
    total = total ? emit.compute(SizeOp::Add, *total, term) : term;
  }
  return total.value_or(ValueId());
}

}  // namespace sw
