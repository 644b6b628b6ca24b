#include "symbolic/space.h"

#include <gtest/gtest.h>

#include <random>
#include <utility>

#include "symbolic/identity.h"
#include "symbolic/scope.h"

namespace sw {
namespace {

constexpr int kSymbols = 3;
constexpr int64_t kHighest = 9;

class RandomConditions {
 public:
  explicit RandomConditions(unsigned seed) : random_(seed) {
    for (int i = 0; i < kSymbols; ++i) scope_.declare_numbered({.name = "s", .declared = Bounds::between(0, kHighest)});
  }

  Cond next() { return pick(4) == 0 ? comparison() || comparison() : comparison(); }
  Point point() {
    Point point(kSymbols);
    for (int64_t& value : point) value = pick(kHighest + 1);
    return point;
  }

 private:
  int64_t pick(int64_t count) { return static_cast<int64_t>(random_() % count); }
  Expr symbol() { return scope_.expr(SymbolId(pick(kSymbols))); }

  Expr term() {
    const Expr a = symbol();
    const Expr b = symbol();
    switch (pick(6)) {
      case 0: return a * b;
      case 1: return a + b;
      case 2: return floor_div(a + b, 2 + pick(3));
      case 3: return floor_mod(a * b, 2 + pick(5));
      case 4: return min(a, b + 1);
      default: return a;
    }
  }

  Cond comparison() {
    const Expr a = term();
    const Expr b = term();
    const int64_t offset = pick(5);
    return pick(2) == 0 ? eq(a, b + offset) : lt(a + offset, b);
  }

  std::mt19937 random_;
  Scope scope_;
};

Space whole_space() { return Space(IdVector<SymbolId, SizeSet>(kSymbols, SizeSet({{.first = 0, .last = kHighest}}))); }

bool holds_somewhere(Cond condition) {
  Point point(kSymbols);
  for (int64_t code = 0; code < (kHighest + 1) * (kHighest + 1) * (kHighest + 1); ++code) {
    int64_t rest = code;
    for (int64_t& value : point) value = std::exchange(rest, rest / (kHighest + 1)) % (kHighest + 1);
    if (holds_at(condition, point)) return true;
  }
  return false;
}

void expect_right(const Search& search, Cond condition) {
  ASSERT_EQ(search.found.has_value(), holds_somewhere(condition)) << to_string(condition);
  EXPECT_TRUE(search.found ? holds_at(condition, *search.found) : search.is_complete) << to_string(condition);
}

TEST(Space, FindsAMemberOrProvesThatThereIsNone) {
  for (unsigned seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(seed);
    RandomConditions random(seed);
    const Cond first = random.next();
    const Cond both = first && random.next();
    Space space = whole_space();
    space.narrow(both);
    Budget budget{1'000'000};
    const Search member = space.search(random.point(), budget);
    expect_right(member, both);
    if (!member.found) continue;
    const Cond goal = random.next();
    expect_right(space.search_from(*member.found, goal, budget), both && goal);
  }
}

TEST(Space, ClaimsNoProofWhenItRunsOutOfSteps) {
  Scope scope;
  const Expr a = scope.declare({.name = "a"});
  const Expr b = scope.declare({.name = "b"});
  const Space space(IdVector<SymbolId, SizeSet>(2, SizeSet({{.first = 2, .last = 2000}})));
  Budget few{20};
  const Search hurried = space.search_from(space.lowest(), eq(a * b, 1009 * 1013), few);
  EXPECT_FALSE(hurried.found || hurried.is_complete);
  Budget many{100'000};
  EXPECT_TRUE(space.search_from(space.lowest(), eq(a * b, 1009 * 1013), many).found);
}

TEST(Identity, HoldsOnlyIfItDoesForEveryRemainder) {
  Scope scope;
  const Expr a = scope.declare({.name = "a"});
  const Expr b = scope.declare({.name = "b"});
  const auto thirds = [](Expr x, int64_t last) {
    return floor_div(x, 3) + floor_div(x + 1, 3) + floor_div(x + last, 3);
  };
  EXPECT_TRUE(is_identity(eq(thirds(a, 2) * thirds(b, 2), a * b), scope));
  EXPECT_FALSE(is_identity(eq(thirds(a, 2) * thirds(b, 1), a * b), scope));
}

}  // namespace
}  // namespace sw
