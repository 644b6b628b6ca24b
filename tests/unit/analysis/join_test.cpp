// The laws of `join`, on bounds and on the facts of two branches, over every pair of a few samples.
#include <gtest/gtest.h>

#include <optional>
#include <vector>

#include "analysis/control/branches.h"
#include "analysis/sweep.h"

namespace sw {
namespace {

std::vector<Bounds> sample_bounds() {
  return {Bounds::empty(),
          Bounds(),
          Bounds::exactly(0),
          Bounds::exactly(6),
          Bounds::between(-3, 4),
          Bounds::at_least(2),
          Bounds::at_most(-1),
          Bounds::between(0, 12).stepped(4, 0),
          Bounds::at_least(1).stepped(6, 3)};
}

TEST(JoinOfBounds, IsASemilatticeWithTheEmptySetAtTheBottom) {
  for (const Bounds& a : sample_bounds()) {
    EXPECT_EQ(join(a, a), a);
    EXPECT_EQ(join(a, Bounds::empty()), a);
    EXPECT_EQ(join(a, Bounds()), Bounds());
    for (const Bounds& b : sample_bounds()) {
      EXPECT_EQ(join(a, b), join(b, a));
      EXPECT_EQ(join(a, meet(a, b)), a);
      for (const Bounds& c : sample_bounds()) EXPECT_EQ(join(join(a, b), c), join(a, join(b, c)));
      for (int x = -20; x <= 20; ++x) EXPECT_TRUE(join(a, b).contains(x) || !(a.contains(x) || b.contains(x)));
    }
  }
}

/// `m` and `n` are sizes of inputs. `coin` is an element of one, and `found` a size that a branch made.
class JoinOfFacts : public testing::Test {
 protected:
  using Point = std::vector<int64_t>;  ///< A value for each of the four, in that order.

  std::vector<Tensor> samples() const {
    Tensor ranged(DType::Int64, Shape{m});
    ranged.range = {.low = 0, .high = n};
    Tensor of_data(DType::Int64, Shape{found, 2});
    of_data.from_data = true;
    return {Tensor::unranked(DType::Unknown),
            Tensor::unranked(DType::Int64),
            Tensor::scalar(DType::Int64, m),
            Tensor::scalar(DType::Int64, 3),
            Tensor::vector(DType::Int64, Exprs{n, 7}),
            Tensor(DType::Int64, Shape{m, n}),
            Tensor(DType::Int64, Shape{n + 1, n}),
            ranged,
            of_data};
  }

  std::vector<Cond> conditions() const { return {lt(m, n), eq(coin, 1)}; }

  static std::vector<Point> points() {
    std::vector<Point> all;
    for (int64_t first = 1; first <= 3; ++first)
      for (int64_t second = 1; second <= 3; ++second)
        for (int64_t side = 0; side <= 1; ++side)
          for (int64_t count = 0; count <= first; ++count) all.push_back({first, second, side, count});
    return all;
  }

  template <class Formula>
  auto at(Formula formula, const Point& point) const {
    return evaluate(formula, [&](SymbolId symbol) -> std::optional<int64_t> {
      const size_t place = symbol.index() - m.symbol()->index();
      return place < point.size() ? std::optional(point[place]) : std::nullopt;
    });
  }

  /// Whether a size or an element of a join, which may be a new symbol, can have the value of a branch's.
  bool allows(Expr joined, Expr taken, const Point& point) const {
    const int64_t value = at(taken, point).value();
    if (const std::optional<int64_t> exact = at(joined, point)) return exact == value;
    const Symbol& hull = facts.scope.symbol(joined.symbol().value());
    return hull.declared.contains(value) && (!hull.at_most || value <= at(*hull.at_most, point).value());
  }

  /// Whether `joined` claims nothing at this point that `taken` does not.
  bool covers(const Tensor& joined, const Tensor& taken, const Point& point) const {
    if (taken.from_data && !joined.from_data) return false;
    if (const auto& either = joined.either) {
      Tensor chosen = at(either->condition, point).value() ? either->if_true : either->if_false;
      chosen.from_data = joined.from_data;
      return covers(chosen, taken, point);
    }
    if (!joined.ranked()) return true;
    if (!taken.ranked() || taken.rank() != joined.rank()) return false;
    for (int axis = 0; axis < joined.rank(); ++axis)
      if (!allows(joined.size(axis), taken.size(axis), point)) return false;
    for (size_t i = 0; i < joined.values.size(); ++i)
      if (i >= taken.values.size() || !allows(joined.values[i], taken.values[i], point)) return false;
    const ElementRange& outer = joined.range;
    const ElementRange inner = cx.range(taken);
    const auto is_ordered = [&](std::optional<Expr> low, std::optional<Expr> high) {
      return low && high && at(*low, point).value() <= at(*high, point).value();
    };
    return (!outer.low || is_ordered(outer.low, inner.low)) && (!outer.high || is_ordered(inner.high, outer.high));
  }

  Tensor joined(Cond condition, const Tensor& a, const Tensor& b) { return join(cx, condition, a, b, *found.symbol()); }

  Model model;
  OpTable table;
  Premises premises;
  Facts facts;
  Sweep sweep{model, table, premises, facts};
  Context cx{sweep, NodeId()};
  Expr m = cx.declare({.name = "m", .declared = Bounds::at_least(1)});
  Expr n = cx.declare({.name = "n", .declared = Bounds::at_least(1)});
  Expr coin =
      cx.declare({.name = "coin", .kind = SymbolKind::Data, .declared = Bounds::between(0, 1), .is_element = true});
  Expr found = cx.declare({.name = "found", .kind = SymbolKind::Data, .declared = Bounds::at_least(0), .at_most = m});
};

TEST_F(JoinOfFacts, HoldsOfWhicheverBranchIsTaken) {
  for (const Cond condition : conditions()) {
    for (const Tensor& a : samples()) {
      for (const Tensor& b : samples()) {
        const Tensor both = joined(condition, a, b);
        for (const Point& point : points())
          ASSERT_TRUE(covers(both, at(condition, point).value() ? a : b, point)) << format("{} and {}", a, b);
      }
    }
  }
}

TEST_F(JoinOfFacts, HoldsOfThreeBranchesHoweverTheyAreGrouped) {
  const Cond first = lt(m, n);
  const Cond second = eq(m, n);
  for (const Tensor& a : samples()) {
    for (const Tensor& b : samples()) {
      for (const Tensor& c : samples()) {
        const Tensor left = joined(first || second, joined(first, a, b), c);
        const Tensor right = joined(first, a, joined(second, b, c));
        for (const Point& point : points()) {
          const Tensor& taken = at(first, point).value() ? a : at(second, point).value() ? b : c;
          ASSERT_TRUE(covers(left, taken, point) && covers(right, taken, point)) << format("{}, {} and {}", a, b, c);
        }
      }
    }
  }
}

TEST_F(JoinOfFacts, LosesNothingOfEqualOrUnreachedBranches) {
  for (const Cond condition : conditions()) {
    for (const Tensor& a : samples()) {
      for (const Tensor& same : {joined(condition, a, a), joined(condition, a, Tensor::unreached()),
                                 joined(condition, Tensor::unreached(), a)}) {
        EXPECT_EQ(to_string(same), to_string(a));
        EXPECT_TRUE(same.values == a.values && same.range == a.range) << to_string(a);
      }
    }
  }
}

TEST_F(JoinOfFacts, DoesNotDependOnTheOrderOfTheBranches) {
  for (const Cond condition : conditions()) {
    for (const Tensor& a : samples()) {
      for (const Tensor& b : samples()) {
        const Tensor one = joined(condition, a, b);
        const Tensor other = joined(!condition, b, a);
        ASSERT_TRUE(one.dtype == other.dtype && one.from_data == other.from_data && one.ranked() == other.ranked());
        for (int axis = 0; one.ranked() && axis < one.rank(); ++axis) {
          EXPECT_EQ(cx.bounds(one.size(axis)), cx.bounds(other.size(axis)));
          for (const Point& point : points()) EXPECT_EQ(at(one.size(axis), point), at(other.size(axis), point));
        }
      }
    }
  }
}

TEST_F(JoinOfFacts, RefusesBranchesOfDifferentDtypes) {
  EXPECT_THROW(joined(lt(m, n), Tensor::unranked(DType::Int64), Tensor::unranked(DType::Float32)), Refuted);
}

}  // namespace
}  // namespace sw
