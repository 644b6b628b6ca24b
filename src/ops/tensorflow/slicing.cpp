// Operators that cut pieces out of a tensor, or move its elements along axes.
#include <algorithm>
#include <array>

#include "ops/rules/assembling.h"
#include "ops/rules/elements.h"
#include "ops/rules/indexing.h"
#include "ops/rules/reshaping.h"
#include "ops/tensorflow/decode.h"

namespace sw::tensorflow {
namespace {

/// Unlike a Python slice, it must lie inside the tensor. A size of -1 is all the rest.
Tensor slice(Op& op) {
  Tensor x = op.input(0);
  const std::optional<int64_t> rank = x.ranked() ? x.rank() : op.input(1).static_count();
  if (!rank) return op.unranked(x.dtype);
  x.shape = op.sizes(x, static_cast<int>(std::min<int64_t>(*rank, kMaxRank + 1)), "the input");
  const Exprs begin = vector_input(op, 1, x.rank(), "the start");
  const Exprs size = vector_input(op, 2, x.rank(), "the size");
  std::vector<rules::SliceAxis> slices;
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    shape.push_back(op.simplify(select(eq(size[axis], -1), x.size(axis) - begin[axis], size[axis])));
    const Expr end = begin[axis] + shape.back();
    op.require(ge(begin[axis], 0) && ge(shape.back(), 0), "the slice must start inside axis {}", axis);
    op.require_of(end, x.size(axis), le(end, x.size(axis)), "the slice must end inside axis {}", axis);
    slices.push_back({axis, begin[axis], end});
  }
  return rules::slice(op, x, slices).reshaped(std::move(shape));
}

/// One entry of a StridedSlice's subscript, as in `x[1:5:2, ..., newaxis, 3]`.
struct Subscript {
  enum class Kind : uint8_t { Range, Index, NewAxis, Ellipsis };
  Kind kind;
  std::optional<Expr> begin, end;
  Expr stride;
};

std::vector<Subscript> subscripts(Op& op, int count) {
  const Exprs begin = vector_input(op, 1, count, "the start");
  const Exprs end = vector_input(op, 2, count, "the end");
  const Exprs strides = vector_input(op, 3, count, "the strides");
  const int64_t ellipses = op.integer("ellipsis_mask", 0);
  const int64_t new_axes = op.integer("new_axis_mask", 0);
  const int64_t indices = op.integer("shrink_axis_mask", 0);
  const int64_t open_begins = op.integer("begin_mask", 0);
  const int64_t open_ends = op.integer("end_mask", 0);
  std::vector<Subscript> entries;
  for (int i = 0; i < count; ++i) {
    const auto masked = [&](int64_t mask) { return ((mask >> i) & 1) != 0; };
    using enum Subscript::Kind;
    const Subscript::Kind kind = masked(ellipses)   ? Ellipsis
                                 : masked(new_axes) ? NewAxis
                                 : masked(indices)  ? Index
                                                    : Range;
    Subscript& entry = entries.emplace_back(Subscript{kind, begin[i], end[i], strides[i]});
    if (kind == Range && masked(open_begins)) entry.begin.reset();
    if (kind == Range && masked(open_ends)) entry.end.reset();
  }
  return entries;
}

rules::SliceAxis single_place(Op& op, int axis, Expr size, const Subscript& entry) {
  const Expr index = *entry.begin;
  op.require(gt(entry.stride, 0), "the stride of an index must be positive");
  rules::require_indices(op, Tensor::scalar(DType::Int64, index), size, rules::NegativeIndex::CountsFromEnd);
  const Expr place = op.simplify(select(lt(index, 0), index + size, index));
  return {axis, place, place + 1};
}

Tensor strided_slice(Op& op) {
  using enum Subscript::Kind;
  const Tensor& x = op.input(0);
  const std::optional<int64_t> count = op.input(3).static_count();
  if (!count || !x.ranked()) return op.unranked(x.dtype);
  op.expect(*count < 32, "there must be fewer than 32 subscripts");
  std::vector<Subscript> entries = subscripts(op, static_cast<int>(*count));
  const auto number_of = [&](Subscript::Kind kind) { return std::ranges::count(entries, kind, &Subscript::kind); };
  op.expect(number_of(Ellipsis) <= 1, "there must be one ellipsis at most");
  if (number_of(Ellipsis) == 0) entries.push_back({Ellipsis});
  const int64_t skipped = x.rank() - number_of(Range) - number_of(Index);
  op.expect(skipped >= 0, "there are more subscripts than the input's {} axes", x.rank());

  std::vector<rules::SliceAxis> slices;
  SmallVector<std::optional<int>, 8> sources;  // Of each axis of the result; none for a new one.
  int axis = 0;
  for (const Subscript& entry : entries) {
    if (entry.kind == NewAxis) {
      sources.emplace_back();
    } else if (entry.kind == Ellipsis) {
      for (int64_t i = 0; i < skipped; ++i) sources.emplace_back(axis++);
    } else if (entry.kind == Index) {
      slices.push_back(single_place(op, axis, x.size(axis), entry));
      ++axis;
    } else {
      slices.push_back({axis, entry.begin, entry.end, entry.stride});
      sources.emplace_back(axis++);
    }
  }
  const Tensor sliced = rules::slice(op, x, slices);
  Shape shape;
  for (const std::optional<int> source : sources) shape.push_back(source ? sliced.size(*source) : 1);
  return sliced.reshaped(std::move(shape));
}

Tensors unknown_pieces(Op& op, const Tensor& x) {
  Tensors pieces;
  for (int i = 0; i < op.output_count(); ++i) pieces.push_back(resized(op, x));
  return pieces;
}

Tensors split(Op& op) {
  const std::optional<int64_t> axis = axis_input(op, 0);
  op.expect(op.output_count() > 0, "there must be a piece");
  if (!axis) return unknown_pieces(op, op.input(1));
  return rules::split_evenly(op, op.input(1), *axis, op.output_count(), rules::LastPiece::Equal);
}

/// One size may be -1, for the rest.
Tensors split_by_sizes(Op& op) {
  const Tensor& x = op.input(0);
  const std::optional<int64_t> axis = axis_input(op, 2);
  std::optional<Exprs> sizes = vector_input(op, 1, "the sizes");
  if (!axis || !sizes || !x.ranked()) {
    op.unchecked("the pieces' sizes are unknown");
    return unknown_pieces(op, x);
  }
  op.expect(std::ssize(*sizes) == op.output_count(), "there must be one size for each of the {} pieces",
            op.output_count());
  Expr rest = x.size(op.normalize_axis(*axis, x.rank()));
  for (const Expr size : *sizes) rest -= op.simplify(max(size, 0));
  for (Expr& size : *sizes) size = op.simplify(select(eq(size, -1), rest, size));
  return rules::split(op, x, *axis, *sizes);
}

Tensors unpack(Op& op) {
  const Tensor& x = op.input(0);
  if (!has_rank_at_least(op, x, 1)) return Tensors(op.output_count(), x.like());
  const int64_t axis = op.normalize_axis(op.integer("axis", 0), x.rank());
  op.require_equal(x.size(axis), op.output_count(), "axis {} must have one place for each output", axis);
  Tensors pieces = rules::split(op, x, axis, Exprs(op.output_count(), 1));
  for (Tensor& piece : pieces) piece = rules::squeeze(op, piece, std::array{axis});
  return pieces;
}

Tensor permuted(Op& op) { return rules::drawn_from(op, op.input(0), op.input(0).shape, rules::Keeps::All); }

Tensor reverse(Op& op) {
  const Tensor& x = op.input(0);
  const std::optional<Ints> axes = constant_input(op, 1, "the list of axes");
  if (!axes || !has_rank_at_least(op, x, 0)) return permuted(op);
  if (x.rank() == 0) return x;
  rules::mark_axes(op, *axes, x.rank(), false);
  std::vector<rules::SliceAxis> slices;
  for (const int64_t axis : *axes) slices.push_back({.axis = axis, .step = -1});
  return rules::slice(op, x, slices).reshaped(x.shape);
}

Tensor reverse_sequence(Op& op) {
  const Tensor& x = op.input(0);
  if (!has_rank_at_least(op, x, 2)) return x.like();
  op.require_shape(&op.input(1), {x.size(op.normalize_axis(op.integer("batch_dim", 0), x.rank()))}, "the lengths");
  const Expr longest = x.size(op.normalize_axis(op.attr<int64_t>("seq_dim"), x.rank()));
  rules::require_indices(op, op.input(1), longest + 1, rules::NegativeIndex::Fails);
  return permuted(op);
}

Tensor roll(Op& op) {
  same_shape(op, op.inputs(1, 2));
  const std::optional<Ints> axes = constant_input(op, 2, "the list of axes");
  if (has_rank_at_least(op, op.input(0), 1) && axes) rules::mark_axes(op, *axes, op.input(0).rank(), true);
  return permuted(op);
}

}  // namespace

void add_slicing_ops(Operators& ops) {
  ops.add("Slice", slice, {.traits = Trait::AxesInPlace});
  ops.add("StridedSlice", strided_slice, Trait::AxesInPlace);
  ops.add("Split", split, Trait::AxesInPlace);
  ops.add("SplitV", split_by_sizes, Trait::AxesInPlace);
  ops.add("Unpack", unpack);
  ops.add("ReverseV2", reverse, Trait::AxesInPlace);
  ops.add("ReverseSequence", reverse_sequence);
  ops.add("Roll", roll);
}

}  // namespace sw::tensorflow
