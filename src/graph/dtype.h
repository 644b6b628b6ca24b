// Element types. The numbers are ONNX's, as far as ONNX has the type.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "support/checked.h"
#include "support/text.h"

namespace sw {

enum class DType : uint8_t {
  Unknown,
  Float32,
  UInt8,
  Int8,
  UInt16,
  Int16,
  Int32,
  Int64,
  String,
  Bool,
  Float16,
  Float64,
  UInt32,
  UInt64,
  Complex64,
  Complex128,
  BFloat16,
  Float8E4M3FN,
  Float8E4M3FNUZ,
  Float8E5M2,
  Float8E5M2FNUZ,
  UInt4,
  Int4,
  Float4E2M1,
  Float8E8M0,
  UInt2,
  Int2,
  Float6E2M3,
  Float6E3M2,
  Resource,
  Variant,
};

/// Unknown for a number that ONNX does not define.
DType dtype_from_onnx(int64_t code);

/// NumPy's or ml_dtypes' name, or `string`, `resource`, `variant`, `unknown`.
std::string_view to_string(DType dtype);
std::optional<DType> parse_dtype(std::string_view name);

/// The width of one packed element; 0 where it has none.
int bit_width(DType dtype);
bool is_float(DType dtype);
/// Of a float type of 16 bits or more, the leading one included; 0 for any other type.
int significand_bits(DType dtype);
/// Not bool.
bool is_integer(DType dtype);
inline bool is_integer_or_bool(DType dtype) { return dtype == DType::Bool || is_integer(dtype); }
bool is_signed(DType dtype);

/// The least and greatest value of an integer type or bool.
Wide lowest(DType dtype);
Wide highest(DType dtype);

}  // namespace sw

template <>
struct fmt::formatter<sw::DType> : sw::ToStringFormatter {};
