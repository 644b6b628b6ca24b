// The record that a TensorList or a TensorArray's flow carries, and what its operators do to it.
#pragma once

#include "ops/tensorflow/partial_shape.h"

namespace sw::tensorflow {

struct ListState {
  Expr length;
  PartialShape declared;
  /// Describes every item that was written, overwritten ones too. Its length counts the writes.
  Contents written;
  /// 1 if writing past the end makes it longer, and 0 if that fails.
  Expr grows = 0;

  static ListState empty(Expr length, PartialShape declared, DType dtype);
  /// Of a value that holds no record, nothing is known.
  static ListState of(Context& cx, const Tensor& carrier);
  /// A scalar of this type that holds the record.
  Tensor carried_by(DType dtype) const;

  /// Notes `count` more writes of such an item.
  void add(Context& cx, const Tensor& item, Expr count);
  /// Requires the place to exist, or makes it.
  void reach(Context& cx, Expr last_index);
  /// What reading gives, where `reads` holds. A slot that was never written gives zeros, if the
  /// declared shape or the other items say how many.
  Tensor item(Context& cx, DType dtype, Cond reads = Cond(true)) const;
  /// `count` items along a new first axis.
  Tensor stacked(Context& cx, DType dtype, Expr count) const;
  /// All items, joined along their first axis.
  Tensor concatenated(Context& cx, DType dtype) const;

 private:
  void require_uniform(Context& cx, size_t first_axis) const;
};

}  // namespace sw::tensorflow
