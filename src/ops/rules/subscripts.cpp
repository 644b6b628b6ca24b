#include "ops/rules/subscripts.h"

#include <algorithm>

#include "ops/rules/conditions.h"
#include "ops/rules/indexing.h"

namespace sw::rules {
namespace {

std::vector<Subscript> decode_subscripts(const Exprs& begin, const Exprs& end, const Exprs& strides,
                                         const SubscriptMasks& masks) {
  using enum Subscript::Kind;
  std::vector<Subscript> entries;
  for (size_t i = 0; i < begin.size(); ++i) {
    const auto is_in = [&](int64_t mask) { return ((mask >> i) & 1) != 0; };
    const Subscript::Kind kind = is_in(masks.ellipsis)   ? Ellipsis
                                 : is_in(masks.new_axis) ? NewAxis
                                 : is_in(masks.shrink)   ? Index
                                                         : Range;
    Subscript& entry = entries.emplace_back(Subscript{kind, begin[i], end[i], strides[i]});
    if (kind == Range && is_in(masks.begin)) entry.begin.reset();
    if (kind == Range && is_in(masks.end)) entry.end.reset();
  }
  return entries;
}

/// With whole ranges in place of the ellipsis, or at the end. Absent if they do not fit the rank.
std::optional<std::vector<Subscript>> spelt_out(std::vector<Subscript> entries, int rank) {
  using enum Subscript::Kind;
  const auto number_of = [&](Subscript::Kind kind) { return std::ranges::count(entries, kind, &Subscript::kind); };
  const int64_t skipped = rank - number_of(Range) - number_of(Index);
  if (skipped < 0 || number_of(Ellipsis) > 1) return std::nullopt;
  auto place = std::ranges::find(entries, Ellipsis, &Subscript::kind);
  if (place != entries.end()) place = entries.erase(place);
  entries.insert(place, static_cast<size_t>(skipped), {.kind = Range, .stride = 1});
  return entries;
}

}  // namespace

std::vector<Subscript> subscripts(Context& cx, const Exprs& begin, const Exprs& end, const Exprs& strides,
                                  const SubscriptMasks& masks) {
  cx.expect(begin.size() <= kMaxSubscripts, "there must be fewer than {} subscripts", kMaxSubscripts + 1);
  return decode_subscripts(begin, end, strides, masks);
}

Tensor subscript(Context& cx, const Tensor& x, const std::vector<Subscript>& entries, BadIndex bad_index) {
  using enum Subscript::Kind;
  cx.expect(std::ranges::count(entries, Ellipsis, &Subscript::kind) <= 1, "there must be one ellipsis at most");
  const std::optional<std::vector<Subscript>> all = spelt_out(entries, x.rank());
  if (!all) cx.fail("there are more subscripts than the input's {} axes", x.rank());

  std::vector<SliceAxis> slices;
  SmallVector<std::optional<int>, 8> sources;  // Of each axis of the result; none for a new one.
  bool is_inside = true;
  for (int axis = 0; const Subscript& entry : *all) {
    if (entry.kind == NewAxis) {
      sources.emplace_back();
      continue;
    }
    if (entry.kind == Range) {
      slices.push_back({axis, entry.begin, entry.end, entry.stride});
      sources.emplace_back(axis++);
      continue;
    }
    const Expr index = *entry.begin;
    const Expr size = x.size(axis);
    if (bad_index == BadIndex::Fails) {
      cx.require(gt(entry.stride, 0), "the stride of an index must be positive");
      require_indices(cx, Tensor::scalar(DType::Int64, index), size, NegativeIndex::CountsFromEnd);
    } else {
      const Cond inside = gt(entry.stride, 0) && ge(index, -size) && lt(index, size);
      unchecked_unless(cx, inside, "an index lies within its axis");
      is_inside = is_inside && cx.provably(inside);
    }
    const Expr place = cx.simplify(select(lt(index, 0), index + size, index));
    slices.push_back({axis++, place, place + 1});
  }
  const Tensor sliced = slice(cx, x, slices);
  Shape shape;
  for (const std::optional<int> source : sources) shape.push_back(source ? sliced.size(*source) : 1);
  return is_inside ? sliced.reshaped(std::move(shape)) : Tensor(x.dtype, std::move(shape));
}

AxisUse subscript_axes(const AxisQuery& q, const Exprs& begin, const Exprs& end, const Exprs& strides,
                       const SubscriptMasks& masks) {
  using enum Subscript::Kind;
  if (begin.size() > kMaxSubscripts || end.size() != begin.size() || strides.size() != begin.size()) return {};
  int axis = 0;
  int to = 0;
  for (const Subscript& entry :
       spelt_out(decode_subscripts(begin, end, strides, masks), q.rank).value_or(std::vector<Subscript>())) {
    if (entry.kind != NewAxis && axis++ == q.axis) {
      if (entry.kind == Index) return AxisUse::moves();
      const bool is_whole =
          entry.begin.value_or(0) == 0 && entry.end.value_or(q.size()) == q.size() && entry.stride == 1;
      return is_whole ? AxisUse::keeps(to) : AxisUse::moves(to);
    }
    if (entry.kind != Index) ++to;
  }
  return {};
}

}  // namespace sw::rules
