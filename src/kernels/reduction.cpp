#include "kernels/reduction.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "kernels/elementwise.h"
#include "kernels/walk.h"

namespace sw::kernels {
namespace {

/// About a tenth of a second.
constexpr Wide kMaxMultiplications = Wide{1} << 27U;

/// Combines partial results, and declines one that leaves the range of their type. A runtime's accumulator may be
/// wider or not, may wrap or saturate, and may take the terms in another order.
class Accumulator {
 public:
  explicit Accumulator(DType dtype) : dtype_(dtype) {}

  double operator()(Accumulation reduction, double a, double b) const {
    if (reduction == Accumulation::Min) return least(a, b);
    if (reduction == Accumulation::Max) return greatest(a, b);
    const double result = reduction == Accumulation::Product ? a * b : a + b;
    using Single = std::numeric_limits<float>;
    const double size = std::abs(result);
    const bool is_normal_single = size == 0 || (Single::min() <= size && size <= Single::max());
    decline_unless(dtype_ == DType::Float64 || is_normal_single || !std::isfinite(result));
    return result;
  }

  int64_t operator()(Accumulation reduction, int64_t a, int64_t b) const {
    if (reduction == Accumulation::Min) return std::min(a, b);
    if (reduction == Accumulation::Max) return std::max(a, b);
    const Wide result = reduction == Accumulation::Product ? Wide{a} * b : Wide{a} + b;
    decline_unless(lowest_ <= result && result <= highest_);
    return static_cast<int64_t>(result);
  }

 private:
  /// Integers may also be accumulated in doubles.
  static constexpr Wide kExactInDouble = Wide{1} << 53U;

  DType dtype_;
  Wide lowest_ = is_float(dtype_) ? 0 : std::max(lowest(dtype_), -kExactInDouble);
  Wide highest_ = is_float(dtype_) ? 0 : std::min(highest(dtype_), kExactInDouble);
};

template <class T>
void reduce_as(Evaluation& e, Accumulation reduction, const Ints& kept) {
  const std::vector<T> elements = e.elements<T>(0);
  std::vector<T> result(static_cast<size_t>(count_from(kept, 0)));
  Walk walk = Walk::broadcasting(kept, e.input(0).shape);
  const Accumulator combine(e.input(0).dtype);
  size_t started = 0;  // The walk meets the results for the first time in their own order.
  for (const T element : elements) {
    const size_t at = walk.next();
    result[at] = at == started ? element : combine(reduction, result[at], element);
    started = std::max(started, at + 1);
  }
  const auto terms = std::ssize(elements) / std::ssize(result);
  if (reduction == Accumulation::Mean)
    for (T& total : result) total /= static_cast<T>(terms);
  e.set(result);
}

template <class T>
void accumulate_as(Evaluation& e, size_t axis, bool is_exclusive, bool is_reversed) {
  std::vector<T> elements = e.elements<T>(0);
  const int64_t size = e.input(0).shape[axis];
  const int64_t stride = count_from(e.input(0).shape, axis + 1);
  const Accumulator combine(e.input(0).dtype);
  for (int64_t line = 0; line * size < std::ssize(elements); ++line) {
    T total = 0;
    for (int64_t i = 0; i < size; ++i) {
      T& element = elements[(line / stride * size + (is_reversed ? size - 1 - i : i)) * stride + line % stride];
      const T before = std::exchange(total, combine(Accumulation::Sum, total, element));
      element = is_exclusive ? before : total;
    }
  }
  e.set(elements);
}

template <class T>
void matmul_as(Evaluation& e) {
  Ints left = e.input(0).shape;
  Ints right = e.input(1).shape;
  decline_unless(!left.empty() && !right.empty());
  if (left.size() == 1) left.insert(left.begin(), 1);
  if (right.size() == 1) right.push_back(1);
  const int64_t rows = left[left.size() - 2];
  const int64_t depth = left.back();
  const int64_t columns = right.back();
  decline_unless(depth == right[right.size() - 2] && Wide{e.output().count()} * depth <= kMaxMultiplications);
  left.resize(left.size() - 2);
  right.resize(right.size() - 2);
  const size_t batch_rank = std::max(left.size(), right.size());
  decline_unless(batch_rank <= e.output().shape.size());
  const Ints batch(e.output().shape.span().first(batch_rank));

  const std::vector<T> a = e.elements<T>(0);
  const std::vector<T> b = e.elements<T>(1);
  const Accumulator combine(e.input(0).dtype);
  Walk in_a = Walk::broadcasting(left, batch);
  Walk in_b = Walk::broadcasting(right, batch);
  std::vector<T> result(static_cast<size_t>(count_from(batch, 0) * rows * columns));
  for (T* out = result.data(); out != result.data() + result.size(); out += rows * columns) {
    const T* x = a.data() + in_a.next() * rows * depth;
    const T* y = b.data() + in_b.next() * depth * columns;
    for (int64_t i = 0; i < rows * depth; ++i) {
      for (int64_t j = 0; j < columns; ++j) {
        T& total = out[i / depth * columns + j];
        total = combine(Accumulation::Sum, total, combine(Accumulation::Product, x[i], y[i % depth * columns + j]));
      }
    }
  }
  e.set(result);
}

}  // namespace

void reduce(Evaluation& e, Accumulation reduction, const Ints& axes) {
  decline_unless(e.input(0).count() > 0);
  Ints kept = e.input(0).shape;
  for (const int64_t axis : axes) kept[e.axis(axis)] = 1;
  is_float(e.input(0).dtype) ? reduce_as<double>(e, reduction, kept) : reduce_as<int64_t>(e, reduction, kept);
}

void cumulative_sum(Evaluation& e, size_t axis, bool is_exclusive, bool is_reversed) {
  (is_float(e.input(0).dtype) ? accumulate_as<double> : accumulate_as<int64_t>)(e, axis, is_exclusive, is_reversed);
}

void matmul(Evaluation& e) { is_float(e.input(0).dtype) ? matmul_as<double>(e) : matmul_as<int64_t>(e); }

}  // namespace sw::kernels
