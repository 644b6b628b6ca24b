#include "graph/dtype.h"

#include <array>

namespace sw {
namespace {

enum class Family : uint8_t { Other, Bool, Signed, Unsigned, Float };

struct Description {
  std::string_view name;
  int bits;
  Family family;
};

/// In the order of DType.
constexpr auto kDescriptions = std::to_array<Description>({
    {"unknown", 0, Family::Other},         {"float32", 32, Family::Float},
    {"uint8", 8, Family::Unsigned},        {"int8", 8, Family::Signed},
    {"uint16", 16, Family::Unsigned},      {"int16", 16, Family::Signed},
    {"int32", 32, Family::Signed},         {"int64", 64, Family::Signed},
    {"string", 0, Family::Other},          {"bool", 8, Family::Bool},
    {"float16", 16, Family::Float},        {"float64", 64, Family::Float},
    {"uint32", 32, Family::Unsigned},      {"uint64", 64, Family::Unsigned},
    {"complex64", 64, Family::Other},      {"complex128", 128, Family::Other},
    {"bfloat16", 16, Family::Float},       {"float8_e4m3fn", 8, Family::Float},
    {"float8_e4m3fnuz", 8, Family::Float}, {"float8_e5m2", 8, Family::Float},
    {"float8_e5m2fnuz", 8, Family::Float}, {"uint4", 4, Family::Unsigned},
    {"int4", 4, Family::Signed},           {"float4_e2m1fn", 4, Family::Float},
    {"float8_e8m0fnu", 8, Family::Float},  {"uint2", 2, Family::Unsigned},
    {"int2", 2, Family::Signed},           {"float6_e2m3fn", 6, Family::Float},
    {"float6_e3m2fn", 6, Family::Float},   {"resource", 0, Family::Other},
    {"variant", 0, Family::Other},
});
static_assert(kDescriptions.size() == static_cast<size_t>(DType::Variant) + 1);

const Description& describe(DType dtype) { return kDescriptions[static_cast<size_t>(dtype)]; }

}  // namespace

DType dtype_from_onnx(int64_t code) {
  return code > 0 && code < static_cast<int64_t>(DType::Resource) ? static_cast<DType>(code) : DType::Unknown;
}

std::string_view to_string(DType dtype) { return describe(dtype).name; }

std::optional<DType> parse_dtype(std::string_view name) {
  for (size_t i = 1; i < kDescriptions.size(); ++i)
    if (kDescriptions[i].name == name) return static_cast<DType>(i);
  return std::nullopt;
}

int bit_width(DType dtype) { return describe(dtype).bits; }
bool is_float(DType dtype) { return describe(dtype).family == Family::Float; }
bool is_integer(DType dtype) { return is_signed(dtype) || describe(dtype).family == Family::Unsigned; }
bool is_signed(DType dtype) { return describe(dtype).family == Family::Signed; }

int significand_bits(DType dtype) {
  switch (dtype) {
    case DType::BFloat16: return 8;
    case DType::Float16: return 11;
    case DType::Float32: return 24;
    case DType::Float64: return 53;
    default: return 0;
  }
}

Wide lowest(DType dtype) { return is_signed(dtype) ? -highest(dtype) - 1 : 0; }

Wide highest(DType dtype) {
  if (dtype == DType::Bool) return 1;
  return (Wide{1} << (bit_width(dtype) - (is_signed(dtype) ? 1 : 0))) - 1;
}

}  // namespace sw
