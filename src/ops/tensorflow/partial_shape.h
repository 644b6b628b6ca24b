// What TensorFlow declares of a shape: perhaps the rank, and perhaps some sizes.
#pragma once

#include <optional>
#include <vector>

#include "analysis/op.h"

namespace sw::tensorflow {

struct PartialShape {
  std::optional<std::vector<std::optional<Expr>>> sizes;

  static PartialShape of_attribute(const Op& op, std::string_view name);
  /// TensorFlow's own encoding: a vector with -1 for an unknown size, or the scalar -1.
  static PartialShape of_tensor(Context& cx, const Tensor& encoded);
  Tensor as_tensor() const;
  /// Of the variable behind a resource handle.
  static PartialShape of_handle(Context& cx, const Tensor& handle);

  bool is_complete() const;
  /// What both say. They must not disagree.
  PartialShape merged(Context& cx, const PartialShape& other) const;
  /// Requires a tensor to fit, and gives it with what that adds.
  Tensor impose(Context& cx, Tensor tensor) const;
  bool surely_holds(Context& cx, const Tensor& tensor) const;
  /// Some tensor of this shape: its open sizes are new symbols.
  Tensor instance(Context& cx, DType dtype) const;
};

/// What reading a resource variable gives.
Tensor held_by(Context& cx, const Tensor& handle, DType dtype);

}  // namespace sw::tensorflow
