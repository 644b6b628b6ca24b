// The engine against brute force. A failure prints its seed; SHAPEWRIGHT_SEEDS sets how many are tried.
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "random_exprs.h"
#include "symbolic/parse.h"
#include "symbolic/scope.h"

namespace sw::test {
namespace {

uint32_t seed_count() {
  const char* given = std::getenv("SHAPEWRIGHT_SEEDS");
  return given ? static_cast<uint32_t>(std::stoul(given)) : 1500;
}

/// A scope over a few small ranges, beside the list of the points that it allows.
class World {
 public:
  explicit World(uint32_t seed) : used_(1 + static_cast<int>(seed % kSymbols)), random(seed, used_) {
    points = {Point{}};
    for (int i = 0; i < used_; ++i) {
      const int64_t low = random.pick(0, 3) == 0 ? random.pick(-4, -1) : random.pick(0, 2);
      const int64_t step = random.pick(0, 5) == 0 ? random.pick(2, 4) : 1;
      const int64_t high = low + step * random.pick(1, used_ == 1 ? 70 : 6);
      const bool open = random.pick(0, 3) == 0;
      const Bounds bounds = Bounds::between(low, open ? Bounds::kInfinity : high).stepped(step, low);
      symbols[i] = scope.declare({.name = std::string(1, static_cast<char>('x' + i)), .declared = bounds});
      std::vector<Point> wider;
      for (Point point : points)
        for (point[i] = low; point[i] <= high; point[i] += step) wider.push_back(point);
      points = wider;
    }
  }

  void assume_something() {
    const Tree tree = random.cond(static_cast<int>(random.pick(0, 2)));
    const Cond c = tree.cond(symbols);
    history += " | " + to_string(c);
    const Cond solved = scope.solve(c);
    std::erase_if(points, [&](const Point& p) { return !tree.at(p); });
    for (const Point& p : points)
      ASSERT_EQ(value(solved, p), tree.at(p) == 1) << history << " solved as " << to_string(solved) << show(p);
    std::erase_if(points, [&](const Point& p) { return tree.at(p) != 1; });
    ASSERT_TRUE(scope.assume(c) || points.empty()) << history << show(points[0]);
  }

  template <class T>
  static auto value(T e, const Point& p) -> decltype(evaluate(e, std::declval<Valuation>())) {
    return evaluate(e, [&](SymbolId s) { return std::optional(p[s.index()]); });
  }
  static std::string show(const Point& p) { return format(" at {}", join(p, ", ")); }

  void check_expr() {
    const Tree tree = random.expr(3);
    const Expr built = tree.expr(symbols);
    const Expr simple = scope.simplify(built);
    const Expr shown = scope.present(simple);
    const Expr reread =
        parse_expr(to_string(shown), [&](std::string_view name) { return scope.expr(*scope.find(name)); });
    const Bounds bounds = scope.bounds(built);
    for (const Point& p : points) {
      const std::optional<int64_t> expected = tree.at(p);
      if (!expected) continue;
      for (const Expr form : {built, simple, shown, reread})
        ASSERT_EQ(value(form, p), expected) << to_string(built) << " as " << to_string(form) << history << show(p);
      ASSERT_TRUE(bounds.contains(*expected)) << to_string(built) << " in " << to_string(bounds) << history << show(p);
    }
  }

  void check_cond() {
    const Tree tree = random.cond(2);
    const Cond built = tree.cond(symbols);
    const Cond simple = scope.simplify(built);
    const Cond reread =
        parse_cond(to_string(built), [&](std::string_view name) { return scope.expr(*scope.find(name)); });
    for (const Point& p : points) {
      if (!tree.at(p)) continue;
      for (const Cond form : {built, simple, reread})
        ASSERT_EQ(value(form, p), tree.at(p) == 1)
            << to_string(built) << " as " << to_string(form) << history << show(p);
    }
  }

 private:
  int used_;

 public:
  Generator random;
  Scope scope;
  Symbols symbols;
  std::vector<Point> points;
  std::string history;
};

void for_all_worlds(FunctionRef<void(World&)> check) {
  int failures = 0;
  for (uint32_t seed = 0; seed < seed_count() && failures < 5; ++seed) {
    SCOPED_TRACE(format("seed {}", seed));
    World world(seed);
    try {
      check(world);
    } catch (const DivisionByZero&) {
      continue;  // The tree divides by a constant 0.
    }
    failures = testing::UnitTest::GetInstance()->current_test_info()->result()->total_part_count();
  }
}

TEST(Property, AnswersHoldAtEveryPoint) {
  for_all_worlds([](World& world) {
    for (int round = 0; round < 4 && !world.points.empty(); ++round) {
      world.check_expr();
      world.check_cond();
      world.assume_something();
    }
  });
}

TEST(Property, ATrialLeavesNothingBehind) {
  for_all_worlds([](World& world) {
    const std::vector<Point> all = world.points;
    Generator replay = world.random;
    {
      const Scope::Trial trial(world.scope);
      world.assume_something();
      replay = world.random;
      if (!world.points.empty()) world.check_expr();
    }
    world.points = all;
    world.random = replay;
    world.check_expr();
    world.check_cond();
  });
}

TEST(Property, SolvedSetsAreExactBothWays) {
  for (uint32_t seed = 0; seed < seed_count(); ++seed) {
    Generator random(seed, 1);
    Scope scope;
    const Symbols symbols{scope.declare({.name = "x"})};
    const Tree tree = random.cond(2);
    const int64_t high = 400;
    const SizeSet all = *SizeSet::of(seed % 2 == 0 ? Bounds::between(0, high) : Bounds::at_least(0));
    std::optional<SizeSet> solved;
    try {
      solved = all.where(tree.cond(symbols));
    } catch (const DivisionByZero&) {
      continue;
    }
    ASSERT_TRUE(solved || seed % 2 == 1) << "seed " << seed;
    if (!solved || solved->parts().size() > 50) continue;
    const Cond described = solved->describe(symbols[0]);
    for (int64_t x = 0; x <= high; ++x) {
      if (!tree.at({x})) continue;
      ASSERT_EQ(solved->contains(x), tree.at({x}) == 1) << "seed " << seed << " at " << x;
      ASSERT_EQ(World::value(described, {x}), tree.at({x}) == 1) << "seed " << seed << " at " << x;
    }
  }
}

}  // namespace
}  // namespace sw::test
