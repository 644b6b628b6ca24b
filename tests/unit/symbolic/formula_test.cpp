#include "symbolic/formula.h"

#include <gtest/gtest.h>

#include "support/error.h"
#include "symbolic/scope.h"

namespace sw {
namespace {

class FormulaTest : public testing::Test {
 protected:
  /// With `a` and `b` as these numbers.
  static bool holds(const Formula& formula, int64_t a, int64_t b) {
    return formula.to_cond([&](std::string_view name) { return Expr(name == "a" ? a : b); }).is_true();
  }
};

TEST_F(FormulaTest, AChainHoldsWhereEachLinkDoes) {
  const Formula chain = Formula::parse("1 < a <= b != 4");
  for (int64_t a = 0; a < 6; ++a)
    for (int64_t b = 0; b < 6; ++b) EXPECT_EQ(holds(chain, a, b), 1 < a && a <= b && b != 4);
}

TEST_F(FormulaTest, AChoiceOfSizesMeansWhatItsTextSays) {
  const auto gear = [](int64_t a, int64_t b) {
    return Formula::all(
        std::vector{Formula::equation(Formula::named("a"), a), Formula::equation(Formula::named("b"), b)});
  };
  const Formula either = Formula::any(std::vector{gear(1, 2), gear(3, 0)});
  EXPECT_EQ(either.text(), "a == 1 and b == 2 or a == 3 and b == 0");
  for (int64_t a = 0; a < 4; ++a)
    for (int64_t b = 0; b < 4; ++b) EXPECT_EQ(holds(either, a, b), (a == 1 && b == 2) || (a == 3 && b == 0));
}

TEST_F(FormulaTest, ALinearConditionLeavesItsScope) {
  Scope scope;
  const Expr x = scope.declare({.name = "a"});
  const Expr y = scope.declare({.name = "b"});
  const Formula cover = Formula::linear(ge(x, y * 2 + 1), scope);
  for (int64_t a = 0; a < 6; ++a)
    for (int64_t b = 0; b < 6; ++b) EXPECT_EQ(holds(cover, a, b), a >= 2 * b + 1);
}

TEST_F(FormulaTest, ItsFormIsKnownBeforeAnyNameIs) {
  EXPECT_EQ(Formula::parse("-3").number(), -3);
  EXPECT_EQ(Formula::parse("seq").name(), "seq");
  EXPECT_FALSE(Formula::parse("3 * seq").number());
  EXPECT_FALSE(Formula::parse("seq + 1").name());
  EXPECT_THROW(Formula::parse("seq +"), InputError);
}

}  // namespace
}  // namespace sw
