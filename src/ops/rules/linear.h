// Matrix products.
#pragma once

#include "analysis/context.h"

namespace sw::rules {

struct Transposed {
  bool a = false;
  bool b = false;
};

/// NumPy's matmul: leading axes broadcast, and a vector gains an axis that the result then lacks.
Tensor matmul(Context& cx, const Tensor& a, const Tensor& b, DType dtype, Transposed transposed = {});
/// Two matrices, and a `bias` that broadcasts to their product.
Tensor gemm(Context& cx, const Tensor& a, const Tensor& b, const Tensor* bias, DType dtype, Transposed transposed);

/// Whether a label of size 1 in one operand may have another size in the next.
enum class Labels : uint8_t { Broadcast, MustAgree };
Tensor einsum(Context& cx, std::string_view equation, std::span<const Tensor* const> inputs, Labels labels);

}  // namespace sw::rules
