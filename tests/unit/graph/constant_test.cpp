#include "graph/constant.h"

#include <gtest/gtest.h>

namespace sw {
namespace {

TEST(Constant, ReadsPackedNibblesWithTheirSign) {
  EXPECT_EQ(Constant::of_bytes(DType::Int4, {3}, "\x8F\x07").integers(), Ints({-1, -8, 7}));
  EXPECT_EQ(Constant::of_bytes(DType::UInt4, {3}, "\x8F\x07").integers(), Ints({15, 8, 7}));
}

TEST(Constant, DoesNotPassOffAHugeUnsignedAsNegative) {
  EXPECT_FALSE(Constant::of_integers(DType::UInt64, {1}, Ints{-1}).integers());
}

TEST(Constant, ReadsHalfPrecision) {
  const Constant halves = Constant::of_integers(DType::UInt16, {3}, Ints{0x3C00, 0xC100, 0x0001});
  const Constant reread{.dtype = DType::Float16, .shape = {3}, .payload = halves.payload};
  EXPECT_EQ(reread.reals(), std::vector({1.0, -2.5, 0x1p-24}));
}

TEST(Constant, GivesNothingForShortData) { EXPECT_FALSE(Constant::of_bytes(DType::Int32, {2}, "1234").integers()); }

}  // namespace
}  // namespace sw
