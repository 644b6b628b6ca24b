#include "graph/constant.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace sw {
namespace {

static_assert(std::endian::native == std::endian::little, "constants are read in place");

uint64_t& reads() {
  thread_local uint64_t count = 0;
  return count;
}

class OwnedBytes final : public Payload {
 public:
  explicit OwnedBytes(std::string bytes) : bytes_(std::move(bytes)) {}
  std::optional<std::string_view> bytes() const override { return bytes_; }

 private:
  std::string bytes_;
};

template <class T>
T load(std::string_view bytes, size_t index) {
  T value;
  std::memcpy(&value, bytes.data() + index * sizeof(T), sizeof(T));
  return value;
}

/// The bits of one packed element, of a width that divides 8 or is a whole number of bytes.
uint64_t load_bits(std::string_view bytes, size_t index, unsigned width) {
  switch (width) {
    case 64: return load<uint64_t>(bytes, index);
    case 32: return load<uint32_t>(bytes, index);
    case 16: return load<uint16_t>(bytes, index);
    default: return (load<uint8_t>(bytes, index * width / 8) >> (index * width % 8)) & ((1U << width) - 1);
  }
}

double from_half(uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  double magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31)
    magnitude = fraction == 0 ? std::numeric_limits<double>::infinity() : std::numeric_limits<double>::quiet_NaN();
  return (bits >> 15) != 0 ? -magnitude : magnitude;
}

/// The bytes, if they are there and hold every element.
std::optional<std::string_view> whole_bytes(const Constant& constant) {
  const std::optional<std::string_view> bytes = constant.bytes();
  return bytes && std::ssize(*bytes) >= constant.byte_count() ? bytes : std::nullopt;
}

}  // namespace

uint64_t Constant::reads_on_this_thread() { return reads(); }

std::optional<std::string_view> Constant::bytes() const {
  ++reads();
  return payload ? payload->bytes() : dense;
}

Constant Constant::of_bytes(DType dtype, Ints shape, std::string bytes) {
  return {.dtype = dtype, .shape = std::move(shape), .payload = std::make_shared<OwnedBytes>(std::move(bytes))};
}

Constant Constant::of_integers(DType dtype, Ints shape, std::span<const int64_t> elements) {
  const auto width = static_cast<size_t>(bit_width(dtype) / 8);
  std::string bytes(elements.size() * width, '\0');
  for (size_t i = 0; i < elements.size(); ++i) std::memcpy(&bytes[i * width], &elements[i], width);
  return of_bytes(dtype, std::move(shape), std::move(bytes));
}

Constant Constant::of_reals(DType dtype, Ints shape, std::span<const double> elements) {
  const auto width = static_cast<size_t>(bit_width(dtype) / 8);
  std::string bytes(elements.size() * width, '\0');
  for (size_t i = 0; i < elements.size(); ++i) {
    const auto single = static_cast<float>(elements[i]);
    if (dtype == DType::Float32)
      std::memcpy(&bytes[i * width], &single, sizeof single);
    else
      std::memcpy(&bytes[i * width], &elements[i], sizeof(double));
  }
  return of_bytes(dtype, std::move(shape), std::move(bytes));
}

int64_t Constant::count() const {
  uint64_t count = 1;  // Unsigned, since the sizes before a 0 may multiply to anything.
  for (const int64_t size : shape) count *= static_cast<uint64_t>(size);
  return static_cast<int64_t>(count);
}

int64_t Constant::byte_count() const {
  const Wide bytes = (Wide{count()} * bit_width(dtype) + 7) / 8;
  return static_cast<int64_t>(std::min<Wide>(bytes, std::numeric_limits<int64_t>::max()));
}

std::optional<Ints> Constant::integers() const {
  if (!is_integer_or_bool(dtype)) return std::nullopt;
  const std::optional<std::string_view> data = whole_bytes(*this);
  if (!data) return std::nullopt;

  const auto width = static_cast<unsigned>(bit_width(dtype));
  const unsigned spare = is_signed(dtype) ? 64 - width : 0;
  Ints elements(static_cast<size_t>(count()));
  for (size_t i = 0; i < elements.size(); ++i) {
    const int64_t element = static_cast<int64_t>(load_bits(*data, i, width) << spare) >> spare;
    if (element < 0 && dtype == DType::UInt64) return std::nullopt;
    elements[i] = dtype == DType::Bool ? static_cast<int64_t>(element != 0) : element;
  }
  return elements;
}

std::optional<std::vector<double>> Constant::reals() const {
  if (!is_float(dtype) || bit_width(dtype) < 16) return std::nullopt;
  const std::optional<std::string_view> data = whole_bytes(*this);
  if (!data) return std::nullopt;

  std::vector<double> elements(static_cast<size_t>(count()));
  for (size_t i = 0; i < elements.size(); ++i) {
    switch (dtype) {
      case DType::Float64: elements[i] = load<double>(*data, i); break;
      case DType::Float32: elements[i] = load<float>(*data, i); break;
      case DType::Float16: elements[i] = from_half(load<uint16_t>(*data, i)); break;
      default: elements[i] = std::bit_cast<float>(uint32_t{load<uint16_t>(*data, i)} << 16U);
    }
  }
  return elements;
}

}  // namespace sw
