#include "kernels/elementwise.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/walk.h"

namespace sw::kernels {
namespace {

/// A list of sizes is shorter than this. A longer one of bytes that becomes floats is a quantized weight.
constexpr int64_t kMaxDequantized = 64;

bool takes_floats(const Evaluation& e) { return is_float(e.input(0).dtype); }

template <class T>
std::vector<T> broadcast_elements(const Evaluation& e, size_t index) {
  std::vector<T> elements = e.elements<T>(index);
  if (e.input(index).shape == e.output().shape) return elements;
  Walk walk = Walk::broadcasting(e.input(index).shape, e.output().shape);
  std::vector<T> result(static_cast<size_t>(e.output().count()));
  for (T& element : result) element = elements[walk.next()];
  return result;
}

template <class T>
std::vector<T> combine(const Evaluation& e, T (*op)(T, T)) {
  decline_unless(op != nullptr);
  std::vector<T> result = broadcast_elements<T>(e, 0);
  for (size_t index = 1; index < e.input_count(); ++index)
    std::ranges::transform(result, broadcast_elements<T>(e, index), result.begin(), op);
  return result;
}

template <class T>
std::vector<T> map(const Evaluation& e, T (*op)(T)) {
  decline_unless(op != nullptr);
  std::vector<T> result = e.elements<T>(0);
  std::ranges::transform(result, result.begin(), op);
  return result;
}

int64_t to_integer(double x, DType dtype) {
  if (dtype == DType::Bool) return x != 0 ? 1 : 0;
  // What a float beyond the type's range becomes is up to the processor.
  decline_unless(std::abs(x) < 0x1p63);
  const auto whole = static_cast<int64_t>(x);
  decline_unless(is_integer(dtype) && lowest(dtype) <= whole && whole <= highest(dtype));
  return whole;
}

void set_converted(Evaluation& e, const std::vector<double>& reals) {
  const DType dtype = e.output().dtype;
  if (is_float(dtype)) return e.set(reals);
  std::vector<int64_t> integers(reals.size());
  std::ranges::transform(reals, integers.begin(), [&](double x) { return to_integer(x, dtype); });
  e.set(integers);
}

void check_divisor(int64_t a, int64_t b) {
  decline_unless(b != 0 && (b != -1 || a != std::numeric_limits<int64_t>::min()));
}

double real_power(double a, double b) { return std::pow(a, b); }

template <class T>
void clip_as(Evaluation& e, std::optional<T> low, std::optional<T> high) {
  std::vector<T> result = e.elements<T>(0);
  for (T& x : result) {
    if (low && x < *low) x = *low;
    if (high && x > *high) x = *high;
  }
  e.set(result);
}

template <class List>
auto only_element(const std::optional<List>& list) {
  decline_unless(list && list->size() == 1);
  return std::optional(list->front());
}

}  // namespace

int64_t wrapping_add(int64_t a, int64_t b) { return static_cast<int64_t>(Wide{a} + b); }
int64_t wrapping_multiply(int64_t a, int64_t b) { return static_cast<int64_t>(Wide{a} * b); }

double least(double a, double b) {
  decline_unless(!std::isunordered(a, b));
  return std::min(a, b);
}

double greatest(double a, double b) { return -least(-a, -b); }

void unary(Evaluation& e, RealUnary real, IntegerUnary integer) {
  takes_floats(e) ? set_converted(e, map(e, real)) : e.set(map(e, integer));
}

void binary(Evaluation& e, RealBinary real, IntegerBinary integer) {
  takes_floats(e) ? set_converted(e, combine(e, real)) : e.set(combine(e, integer));
}

void add(Evaluation& e) {
  if (e.input_count() <= 2) e.rounds_to_nearest();
  binary(e, [](double a, double b) { return a + b; }, wrapping_add);
}

void subtract(Evaluation& e) {
  e.rounds_to_nearest();
  binary(
      e, [](double a, double b) { return a - b; },
      [](int64_t a, int64_t b) { return static_cast<int64_t>(Wide{a} - b); });
}

void multiply(Evaluation& e) {
  e.rounds_to_nearest();
  binary(e, [](double a, double b) { return a * b; }, wrapping_multiply);
}

void divide(Evaluation& e) {
  e.rounds_to_nearest();
  binary(
      e, [](double a, double b) { return a / b; },
      [](int64_t a, int64_t b) {
        check_divisor(a, b);
        return a / b;
      });
}

void minimum(Evaluation& e) {
  binary(e, least, [](int64_t a, int64_t b) { return std::min(a, b); });
}

void maximum(Evaluation& e) {
  binary(e, greatest, [](int64_t a, int64_t b) { return std::max(a, b); });
}

void power(Evaluation& e) {
  const std::vector<double> result = combine(e, real_power);
  // Runtimes raise integers through doubles or by multiplying, which agree while a double is exact.
  decline_unless(takes_floats(e) || std::ranges::all_of(result, [](double x) { return std::abs(x) < 0x1p53; }));
  set_converted(e, result);
}

void remainder(Evaluation& e, Sign sign) {
  if (sign == Sign::OfDivisor)
    return binary(e, nullptr, [](int64_t a, int64_t b) {
      check_divisor(a, b);
      return floored_remainder(a, b);
    });
  binary(
      e, [](double a, double b) { return std::fmod(a, b); },
      [](int64_t a, int64_t b) {
        // ONNX Runtime computes this in doubles.
        decline_unless(b != 0 && std::abs(static_cast<double>(a)) < 0x1p53);
        return a % b;
      });
}

void clip(Evaluation& e, const Constant* low, const Constant* high) {
  if (takes_floats(e))
    clip_as(e, low ? only_element(low->reals()) : std::nullopt, high ? only_element(high->reals()) : std::nullopt);
  else
    clip_as(e, low ? only_element(low->integers()) : std::nullopt,
            high ? only_element(high->integers()) : std::nullopt);
}

void cast(Evaluation& e) {
  e.rounds_to_nearest();
  const DType from = e.input(0).dtype;
  const DType to = e.output().dtype;
  if (from == to) return e.share(e.input(0));
  if (takes_floats(e)) return set_converted(e, e.elements<double>(0));
  decline_unless(!is_integer(from) || bit_width(from) > 8 || bit_width(to) <= 8 ||
                 e.input(0).count() <= kMaxDequantized);

  std::vector<int64_t> integers = e.elements<int64_t>(0);
  if (to == DType::Bool) std::ranges::replace_if(integers, [](int64_t x) { return x != 0; }, 1);
  if (!is_float(to)) return e.set(integers);
  std::vector<double> reals(integers.size());
  // Going through a double would round twice.
  std::ranges::transform(integers, reals.begin(), [&](int64_t x) {
    return to == DType::Float64 ? static_cast<double>(x) : static_cast<float>(x);
  });
  e.set(reals);
}

void range(Evaluation& e) {
  e.rounds_to_nearest();
  const auto count = static_cast<size_t>(e.output().count());
  if (!takes_floats(e)) {
    std::vector<int64_t> result(count, *only_element(e.input(0).integers()));
    const int64_t step = *only_element(e.input(2).integers());
    for (size_t i = 1; i < count; ++i) result[i] = wrapping_add(result[i - 1], step);
    return e.set(result);
  }
  // ONNX Runtime adds the step again and again, so its rounding errors add up too.
  const DType dtype = e.output().dtype;
  decline_unless(bit_width(dtype) >= 32);
  std::vector<double> result(count, *only_element(e.input(0).reals()));
  const double step = *only_element(e.input(2).reals());
  for (size_t i = 1; i < count; ++i)
    result[i] = dtype == DType::Float32 ? static_cast<float>(result[i - 1] + step) : result[i - 1] + step;
  e.set(result);
}

}  // namespace sw::kernels
