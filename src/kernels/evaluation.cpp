#include "kernels/evaluation.h"

#include <algorithm>
#include <cmath>

#include "graph/attributes.h"

namespace sw {
namespace {

/// Arithmetic widens each element to 8 bytes, so this bounds its memory.
constexpr int64_t kMaxElements = int64_t{1} << 25U;

/// The bits of the nearest 16-bit float with `fraction_bits` after the point; ties go to even.
int64_t narrow_bits(double x, int fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const int64_t infinity = int64_t{2 * bias + 1} << fraction_bits;
  const int64_t sign = std::signbit(x) ? 0x8000 : 0;
  if (std::isnan(x)) return sign | infinity | (int64_t{1} << (fraction_bits - 1));
  if (std::isinf(x)) return sign | infinity;
  const int exponent = x == 0 ? 1 - bias : std::max(std::ilogb(x), 1 - bias);
  const auto significand = static_cast<int64_t>(std::nearbyint(std::ldexp(std::abs(x), fraction_bits - exponent)));
  // The significand's leading bit, and any carry out of it, add to the exponent.
  return sign | std::min((int64_t{exponent + bias - 1} << fraction_bits) + significand, infinity);
}

}  // namespace

Constant rounded_constant(DType dtype, Ints shape, std::span<const double> elements) {
  if (bit_width(dtype) > 16) return Constant::of_reals(dtype, std::move(shape), elements);
  std::vector<int64_t> bits;
  bits.reserve(elements.size());
  for (const double x : elements) bits.push_back(narrow_bits(x, significand_bits(dtype) - 1));
  Constant constant = Constant::of_integers(DType::UInt16, std::move(shape), bits);
  constant.dtype = dtype;
  return constant;
}

bool Evaluation::run(Kernel kernel) {
  try {
    kernel(*this);
  } catch (const Declined&) {
    return false;
  }
  return std::ranges::all_of(
      outputs_, [](const Constant& output) { return std::ssize(output.bytes().value_or("")) == output.byte_count(); });
}

int64_t Evaluation::integer(std::string_view attribute, int64_t fallback) const {
  return attribute_or(node_, attribute, fallback);
}

const Constant& Evaluation::input(size_t index) const {
  decline_unless(has_input(index));
  return *inputs_[index];
}

template <>
std::vector<int64_t> Evaluation::elements(size_t index) const {
  decline_unless(input(index).count() <= kMaxElements);
  const std::optional<Ints> integers = input(index).integers();
  decline_unless(integers.has_value());
  return {integers->begin(), integers->end()};
}

template <>
std::vector<double> Evaluation::elements(size_t index) const {
  decline_unless(input(index).count() <= kMaxElements);
  if (is_integer_or_bool(input(index).dtype)) {
    const std::vector<int64_t> integers = elements<int64_t>(index);
    return {integers.begin(), integers.end()};
  }
  std::optional<std::vector<double>> reals = input(index).reals();
  decline_unless(reals.has_value());
  return std::move(*reals);
}

size_t Evaluation::axis(int64_t axis) const {
  const int64_t rank = std::ssize(input(0).shape);
  decline_unless(-rank <= axis && axis < rank);
  return static_cast<size_t>(axis < 0 ? axis + rank : axis);
}

void Evaluation::set(std::span<const int64_t> elements) {
  const Constant& wanted = output();
  decline_unless(is_integer_or_bool(wanted.dtype) && bit_width(wanted.dtype) >= 8);
  outputs_[0] = Constant::of_integers(wanted.dtype, wanted.shape, elements);
}

void Evaluation::set(std::span<const double> elements) {
  const Constant& wanted = output();
  decline_unless(is_float(wanted.dtype) && bit_width(wanted.dtype) >= 16);
  outputs_[0] = rounded_constant(wanted.dtype, wanted.shape, elements);
  // The kernel's own arithmetic has rounded a float64, so only a whole number shows that nothing was lost.
  const bool is_double = wanted.dtype == DType::Float64;
  const auto is_kept = [&](double x, double stored) {
    return is_double ? x == std::trunc(x) : x == stored || std::isnan(x);
  };
  if (!std::ranges::equal(elements, *output().reals(), is_kept)) accuracy_ = if_rounded_;
}

void Evaluation::set_bytes(std::string bytes, size_t port) {
  outputs_[port] = Constant::of_bytes(output(port).dtype, output(port).shape, std::move(bytes));
}

void Evaluation::share(const Constant& source) {
  decline_unless(bit_width(source.dtype) > 0);
  outputs_[0].dense = source.dense;
  outputs_[0].payload = source.payload;
}

}  // namespace sw
