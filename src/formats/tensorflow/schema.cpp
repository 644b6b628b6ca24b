#include "formats/tensorflow/schema.h"

#include <algorithm>
#include <array>

namespace sw::tensorflow {
namespace {

using enum DType;

/// By TensorFlow's number.
constexpr std::array kDTypes = {
    Unknown,  Float32, Float64, Int32,   UInt8,      Int16,        Int8,           String,  Complex64,      Int64,
    Bool,     Unknown, Unknown, Unknown, BFloat16,   Unknown,      Unknown,        UInt16,  Complex128,     Float16,
    Resource, Variant, UInt32,  UInt64,  Float8E5M2, Float8E4M3FN, Float8E4M3FNUZ, Unknown, Float8E5M2FNUZ,
};

}  // namespace

DType dtype_from_code(int64_t code) {
  if (code > kReferenceOffset) code -= kReferenceOffset;
  return code > 0 && code < std::ssize(kDTypes) ? kDTypes[static_cast<size_t>(code)] : Unknown;
}

int64_t code_of(DType dtype) {
  const auto* found = std::ranges::find(kDTypes, dtype);
  return found == kDTypes.end() ? 0 : found - kDTypes.begin();
}

}  // namespace sw::tensorflow
