// Sequences of tensors. A short one of known length keeps a fact per item; any other keeps a summary.
#pragma once

#include "analysis/context.h"

namespace sw::rules {

Tensor make_sequence(Context& cx, DType dtype, Tensors items);
/// `length` items that all have the dtype and shape of `item`.
Tensor uniform_sequence(Context& cx, Expr length, const Tensor& item);
/// What a sequence holds; of an unknown value, a fresh length and nothing else.
Contents contents_of(Context& cx, const Tensor& sequence);

/// A negative position counts from the end, and an absent one is the end.
Tensor sequence_at(Context& cx, const Tensor& sequence, Expr position);
Tensor sequence_insert(Context& cx, const Tensor& sequence, const Tensor& item, std::optional<Expr> position);
Tensor sequence_erase(Context& cx, const Tensor& sequence, std::optional<Expr> position);

/// Pieces of size `chunk` along an axis, the last one shorter.
Tensor split_into_chunks(Context& cx, const Tensor& x, int64_t axis, Expr chunk);
/// One piece for each element of `sizes`, a vector whose length is not a number.
Tensor split_into_pieces(Context& cx, const Tensor& x, int64_t axis, const Tensor& sizes);
/// One item per place on an axis, without that axis.
Tensor unstack_to_sequence(Context& cx, const Tensor& x, int64_t axis);
/// Joins the items along an existing axis, or along a new one.
Tensor concat_sequence(Context& cx, const Tensor& sequence, int64_t axis, bool new_axis);

}  // namespace sw::rules
