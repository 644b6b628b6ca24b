// A view, a Transpose and a view, as one node that moves the elements in the same way.
#include <algorithm>
#include <cmath>

#include "rewrite/simplify/passes.h"

namespace sw {
namespace {

/// A transposition of a tensor viewed under `sizes`. In its simplest form no axis has size 1, and no two stay
/// neighbours, so two that move elements alike are equal.
struct Shuffle {
  Shape sizes;
  Ints order;

  Shuffle simplest() && {
    for (auto axis = std::ssize(sizes) - 1; axis >= 0; --axis)
      if (sizes[axis] == 1) drop(axis);
    for (size_t i = order.size(); i-- > 1;) {
      if (order[i] != order[i - 1] + 1) continue;
      sizes[order[i - 1]] = sizes[order[i - 1]] * sizes[order[i]];
      drop(order[i]);
    }
    return std::move(*this);
  }

  void drop(int64_t axis) {
    sizes.erase(sizes.begin() + axis);
    order.erase(std::ranges::find(order, axis));
    for (int64_t& other : order) other -= other > axis ? 1 : 0;
  }
};

class ShuffleFuser {
 public:
  ShuffleFuser(Workspace& w, FoldBudget& budget, ValueId x, Shuffle found)
      : w_(w), budget_(budget), x_(x), from_(w.facts[x].sizes()), found_(std::move(found).simplest()) {}

  ValueId fuse(const Shape& to) {
    if (from_.size() != to.size() || to.size() < 2) return {};
    if (are_equal(from_, to)) return gather_channels();
    const int64_t before = from_[1].constant().value_or(0);
    const int64_t after = to[1].constant().value_or(0);
    if (to.size() != 4 || before == 0 || after == 0 || !w_.provably_equal(from_[0], to[0])) return {};
    const int64_t area = std::max(before, after) / std::min(before, after);
    const int64_t block = std::llround(std::sqrt(static_cast<double>(area)));
    if (block < 2) return {};
    return before > after ? depth_to_space(to, block) : space_to_depth(to, block);
  }

 private:
  bool are_equal(const Shape& a, const Shape& b) const {
    return std::ranges::equal(a, b, [&](Expr x, Expr y) { return w_.provably_equal(x, y); });
  }

  bool is(Shuffle wanted) const {
    wanted = std::move(wanted).simplest();
    return wanted.order == found_.order && are_equal(wanted.sizes, found_.sizes);
  }

  ValueId depth_to_space(const Shape& to, int64_t b) {
    const Expr n = to[0];
    const Expr c = to[1];
    if (!are_equal(to, {n, c, b * from_[2], b * from_[3]})) return {};
    if (is({{n, b, b, c, from_[2], from_[3]}, {0, 3, 4, 1, 5, 2}}))
      return w_.build->depth_to_space(x_, b, BlockOrder::BlockFirst);
    if (is({{n, c, b, b, from_[2], from_[3]}, {0, 1, 4, 2, 5, 3}}))
      return w_.build->depth_to_space(x_, b, BlockOrder::ChannelFirst);
    return {};
  }

  ValueId space_to_depth(const Shape& to, int64_t b) {
    const Shape cut{from_[0], from_[1], to[2], b, to[3], b};
    if (!are_equal(from_, {to[0], from_[1], b * to[2], b * to[3]})) return {};
    if (is({cut, {0, 3, 5, 1, 2, 4}})) return w_.build->space_to_depth(x_, b, BlockOrder::BlockFirst);
    if (!is({cut, {0, 1, 3, 5, 2, 4}})) return {};
    if (const ValueId whole = w_.build->space_to_depth(x_, b, BlockOrder::ChannelFirst)) return whole;
    const ValueId blocks = w_.build->space_to_depth(x_, b, BlockOrder::BlockFirst);
    return blocks ? gather_transposed(blocks, 1, b * b, from_[1].offset()) : ValueId();
  }

  /// A Gather copies one run of elements for each index, so it is the cheaper form only while the runs are long.
  ValueId gather_channels() {
    constexpr int64_t kShortestRun = 16;
    for (size_t axis = 0; axis < from_.size(); ++axis) {
      const Expr outer = product(from_.span().first(axis));
      const Expr run = product(from_.span().subspan(axis + 1));
      const int64_t channels = from_[axis].constant().value_or(0);
      if (channels == 0 || run.constant().value_or(kShortestRun) < kShortestRun) continue;
      for (const Expr size : found_.sizes) {
        const int64_t groups = size.constant().value_or(0);
        if (groups > 0 && channels % groups == 0 && is({{outer, groups, channels / groups, run}, {0, 2, 1, 3}}))
          return gather_transposed(x_, static_cast<int64_t>(axis), groups, channels / groups);
      }
    }
    return {};
  }

  /// Tables of indices have a little room of their own, since folding may have spent the budget on less useful
  /// constants.
  bool has_room_for(const Constant& table) {
    constexpr int64_t kOwnRoom = 16 << 10;
    int64_t taken = table.byte_count();
    for (const ValueId value : w_.model[w_.model.main].initializers)
      if (const Constant* held = w_.model[value].initializer; held && held->dtype == table.dtype)
        taken += held->byte_count();
    return taken <= kOwnRoom || budget_.may_store(w_, std::span(&table, 1), 0);
  }

  /// Reads an axis as a matrix, column by column.
  ValueId gather_transposed(ValueId x, int64_t axis, int64_t rows, int64_t columns) {
    constexpr int64_t kMostIndices = 4096;
    if (rows * columns > kMostIndices) return {};
    Ints indices;
    for (int64_t i = 0; i < rows * columns; ++i) indices.push_back(i % rows * columns + i / rows);
    const Constant table = Constant::of_integers(DType::Int32, {rows * columns}, indices);
    if (!has_room_for(table)) return {};
    return w_.build->gather_along(x, w_.build->literal(table), axis);
  }

  Workspace& w_;
  FoldBudget& budget_;
  ValueId x_;
  Shape from_;
  Shuffle found_;
};

}  // namespace

bool fuse_shuffle(Workspace& w, PassState& state, NodeId node) {
  const NodeId transpose = w.sole_producer(w.input(node));
  if (!transpose || w.is_gated(node) || w.match->form(transpose) != Form::Transpose || !is_view(w, node)) return false;
  const NodeId view = w.producer(w.input(transpose));
  const std::optional<Ints> order = w.match->permutation(transpose);
  const Tensor& result = w.facts[w.output(node)];
  if (!view || !order || !is_view(w, view) || !w.facts[w.input(view)].ranked() || !result.ranked()) return false;
  ShuffleFuser fuser(w, state.budget, w.input(view), {w.facts[w.input(transpose)].sizes(), *order});
  return w.replace(w.output(node), fuser.fuse(result.sizes()));
}

}  // namespace sw
