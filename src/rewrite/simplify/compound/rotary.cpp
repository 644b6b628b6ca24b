// A rotary embedding turns each pair `(a, b)` of lanes into `(a*cos - b*sin, b*cos + a*sin)`.
#include <algorithm>
#include <array>
#include <cmath>

#include "graph/axes.h"
#include "rewrite/simplify/compound/lanes.h"
#include "rewrite/simplify/compound/polynomial.h"
#include "rewrite/simplify/passes.h"

namespace sw {
namespace {

struct Pairing {
  int64_t pairs = 0;
  bool is_interleaved = false;

  int64_t first(int64_t pair) const { return is_interleaved ? 2 * pair : pair; }
  int64_t second(int64_t pair) const { return is_interleaved ? 2 * pair + 1 : pairs + pair; }
  bool all(FunctionRef<bool(int64_t)> holds) const { return std::ranges::all_of(first_axes(pairs), holds); }
};

/// `sign*data*table`
struct Weighted {
  double sign = 1;
  ValueId data;
  ValueId table;
};

/// Each way to read a value as the sum of two such terms, the first of them positive.
std::vector<std::array<Weighted, 2>> weighted_sums(const Workspace& w, ValueId value) {
  const RealPolynomial terms = multiplied_out(w, value);
  const auto readings = [&](const RealTerm& term) {
    SmallVector<Weighted, 2> found;
    for (const RealFactor& factor : term.factors) {
      const std::optional<RealTerm> rest = term.without(factor.base);
      if (rest && rest->only_base() && std::abs(term.coefficient) == 1 && w.same_shape(factor.base, value))
        found.push_back({term.coefficient, factor.base, rest->only_base()});
    }
    return found;
  };
  std::vector<std::array<Weighted, 2>> sums;
  for (size_t i = 0; i < 2 && terms.size() == 2; ++i)
    for (const Weighted& straight : readings(terms[i]))
      for (const Weighted& crossed : readings(terms[1 - i]))
        if (straight.sign > 0) sums.push_back({straight, crossed});
  return sums;
}

class RotaryFuser {
 public:
  RotaryFuser(Workspace& w, ValueId result, Pairing pairing)
      : w_(w), result_(result), data_(w.facts[result]), pairing_(pairing), lanes_(w) {}

  /// `x*cos + turned(x)*sin`, where each table has every entry twice.
  ValueId from_sum() {
    for (const auto& [straight, crossed] : weighted_sums(w_, result_)) {
      if (!is_doubled(straight.table) || !is_doubled(crossed.table)) continue;
      const Lanes& x = whole(straight.data);
      const Lanes& turned = whole(crossed.data);
      const auto with_sign = [&](Lane lane) { return crossed.sign > 0 ? lane : -lane; };
      if (pairing_.all([&](int64_t pair) {
            const int64_t a = pairing_.first(pair);
            const int64_t b = pairing_.second(pair);
            return with_sign(turned[a]) == -x[b] && with_sign(turned[b]) == x[a];
          }))
        return rotated(straight.data, straight.table, crossed.table);
    }
    return {};
  }

  /// The formula as it stands above, its two parts joined.
  ValueId from_parts(ValueId firsts, ValueId seconds) {
    if (!has_parts(result_, firsts, seconds)) return {};
    for (const auto& [a_cos, b_sin] : weighted_sums(w_, firsts)) {
      for (const auto& [b_cos, a_sin] : weighted_sums(w_, seconds)) {
        if (b_sin.sign > 0 || a_sin.sign < 0 || a_cos.data != a_sin.data || b_cos.data != b_sin.data ||
            a_cos.table != b_cos.table || a_sin.table != b_sin.table)
          continue;
        const ValueId x = whole_before(a_cos.data);
        if (x && has_parts(x, a_cos.data, b_cos.data) && ends_in_pairs(a_cos.table) && ends_in_pairs(a_sin.table))
          return rotated(x, a_cos.table, a_sin.table);
      }
    }
    return {};
  }

 private:
  const Lanes& whole(ValueId value) { return lanes_.of(value, 2 * pairing_.pairs); }

  bool has_width(ValueId table, int64_t width) const {
    const Tensor& fact = w_.facts[table];
    return fact.ranked() && fact.rank() > 0 && fact.rank() <= data_.rank() && fact.size(-1) == width;
  }
  bool ends_in_pairs(ValueId table) const { return has_width(table, pairing_.pairs); }

  bool is_doubled(ValueId table) {
    return has_width(table, 2 * pairing_.pairs) && pairing_.all([&](int64_t pair) {
      return whole(table)[pairing_.first(pair)] == whole(table)[pairing_.second(pair)];
    });
  }

  bool has_parts(ValueId value, ValueId firsts, ValueId seconds) {
    const auto is_half = [&](ValueId part) {
      const Tensor& fact = w_.facts[part];
      return ends_in_pairs(part) && fact.rank() == data_.rank() &&
             std::equal(fact.sizes().begin(), fact.sizes().end() - 1, data_.sizes().begin(),
                        [&](Expr a, Expr b) { return w_.provably_equal(a, b); });
    };
    return is_half(firsts) && is_half(seconds) && pairing_.all([&](int64_t pair) {
      return lanes_.of(firsts, pairing_.pairs)[pair] == whole(value)[pairing_.first(pair)] &&
             lanes_.of(seconds, pairing_.pairs)[pair] == whole(value)[pairing_.second(pair)];
    });
  }

  /// What a part may have been cut from.
  ValueId whole_before(ValueId part) const {
    constexpr int kMostSteps = 4;
    for (int step = 0; step < kMostSteps && w_.producer(part); ++step) {
      part = w_.input(w_.producer(part));
      if (w_.same_shape(part, result_)) return part;
    }
    return {};
  }

  /// The size of a table along an axis of the data.
  Expr size_along(ValueId table, int axis) const {
    const int own = axis - (data_.rank() - w_.facts[table].rank());
    return own < 0 ? 1 : w_.facts[table].size(own);
  }

  /// As `[batch, tokens, pairs]`, since the operator does not broadcast.
  ValueId fitted(ValueId table, ValueId x, std::optional<int> heads_axis) {
    Builder& build = *w_.build;
    const int tokens_axis = heads_axis == 1 ? 2 : 1;
    const int missing = data_.rank() - w_.facts[table].rank();
    ValueId fit = missing > 0 ? build.unsqueeze(table, first_axes(missing)) : table;
    if (fit && heads_axis) fit = build.squeeze(fit, {*heads_axis});
    if (fit && !ends_in_pairs(table)) {
      const int64_t step = pairing_.first(1);
      fit = build.slice(fit, std::array{AxisSlice{2, 0, step * pairing_.pairs, step}});
    }
    const auto is_whole = [&](int axis) { return w_.provably_equal(size_along(table, axis), data_.size(axis)); };
    if (!fit || (is_whole(0) && is_whole(tokens_axis))) return fit;
    const ValueId rows = build.gather(build.shape(x), build.integers(Ints{0, tokens_axis}));
    return build.expand(fit, build.concat(std::array{rows, build.integers(Ints{1})}, 0));
  }

  ValueId rotated(ValueId x, ValueId cosines, ValueId sines) {
    const auto is_shared_along = [&](int axis) {
      return size_along(cosines, axis) == 1 && size_along(sines, axis) == 1;
    };
    const std::optional<int> heads_axis = data_.rank() == 3 ? std::nullopt : std::optional(is_shared_along(1) ? 1 : 2);
    const int64_t heads = heads_axis == 2 ? data_.size(2).constant().value_or(0) : 1;
    if (heads == 0 || (heads_axis && !is_shared_along(*heads_axis))) return {};
    const Rotation rotation{fitted(cosines, x, heads_axis), fitted(sines, x, heads_axis), pairing_.is_interleaved,
                            heads_axis == 1 ? 0 : heads};
    if (!rotation.cosines || !rotation.sines) return {};
    if (heads_axis != 2) return w_.build->rotate(x, rotation);

    const int64_t width = 2 * pairing_.pairs;
    const ValueId packed = w_.build->reshape(x, w_.build->integers(Ints{0, 0, heads * width}), Zero::CopiesSize);
    const ValueId turned = packed ? w_.build->rotate(packed, rotation) : ValueId();
    return turned ? w_.build->reshape(turned, w_.build->integers(Ints{0, 0, heads, width}), Zero::CopiesSize)
                  : ValueId();
  }

  Workspace& w_;
  ValueId result_;
  const Tensor& data_;
  Pairing pairing_;
  LaneTracer lanes_;
};

/// The two formulas that a value joins, if it does.
std::optional<std::array<ValueId, 2>> joined_formulas(const Workspace& w, ValueId value) {
  const NodeId concat = w.producer(before_view(w, value), Form::Concat);
  if (!concat || w.model[concat].inputs.size() != 2) return std::nullopt;
  const std::array parts{before_view(w, w.input(concat, 0)), before_view(w, w.input(concat, 1))};
  const auto is_formula = [&](ValueId part) { return w.producer(part) && ends_formula(w, w.producer(part)); };
  return std::ranges::all_of(parts, is_formula) ? std::optional(parts) : std::nullopt;
}

}  // namespace

bool fuse_rotation(Workspace& w, PassState& /*state*/, NodeId node) {
  const ValueId result = w.output(node);
  const Tensor& data = w.facts[result];
  if (!data.ranked() || (data.rank() != 3 && data.rank() != 4) || !w.build->can_rotate()) return false;
  const int64_t width = data.size(-1).constant().value_or(0);
  if (width == 0 || width % 2 != 0 || width > kMostLanes) return false;
  const std::optional<std::array<ValueId, 2>> parts = joined_formulas(w, result);
  if (!parts && !ends_formula(w, node)) return false;
  return std::ranges::any_of(std::array{false, true}, [&](bool is_interleaved) {
    RotaryFuser fuser(w, result, {width / 2, is_interleaved});
    return w.replace(result, parts ? fuser.from_parts((*parts)[0], (*parts)[1]) : fuser.from_sum());
  });
}

}  // namespace sw
