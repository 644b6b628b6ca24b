// The expected numbers are GraphEngine's, or are worked out from its published rules.
#include <gtest/gtest.h>

#include <numeric>

#include "device/layout/index_map.h"
#include "device/target.h"
#include "shapewright/packing.h"

namespace sw {
namespace {

using shapewright::Packing;
using shapewright::PackingOptions;
using Numbers = std::vector<int64_t>;

struct Worked {
  const char* origin;
  Numbers shape;
  const char* layout;
  Numbers device_shape;
  Numbers index;
  int64_t offset;
  const char* dtype = "float16";
  int32_t groups = 1;
};

const Worked kWorked[] = {
    {"NCHW", {2, 3, 4, 5}, "CHWN", {3, 4, 5, 2}, {1, 2, 0, 3}, 87},
    {"NCHW", {1, 17, 4, 4}, "NC1HWC0", {1, 2, 4, 4, 16}, {0, 16, 2, 3}, 432},
    {"NHWC", {1, 4, 4, 3}, "NC1HWC0", {1, 1, 4, 4, 32}, {0, 1, 2, 2}, 194, "uint8"},
    {"NCHW", {1, 3, 224, 224}, "NC1HWC0_C04", {1, 1, 224, 224, 4}, {0, 2, 1, 0}, 898},
    {"NCDHW", {2, 17, 3, 4, 5}, "NDC1HWC0", {2, 3, 2, 4, 5, 16}, {1, 16, 2, 3, 4}, 3824},
    {"NCHW", {31, 17, 4, 4}, "FRACTAL_Z", {32, 2, 16, 16}, {30, 16, 1, 2}, 11744},
    {"HWCN", {3, 3, 30, 20}, "FRACTAL_Z", {9, 2, 16, 32}, {2, 1, 29, 19}, 7805, "uint8"},
    {"HWCN", {3, 3, 1, 32}, "FRACTAL_Z", {18, 1, 16, 16}, {0, 0, 0, 17}, 2321, "float16", 32},
    {"DHWCN", {2, 3, 3, 17, 20}, "FRACTAL_Z_3D", {36, 2, 16, 16}, {1, 0, 2, 16, 19}, 15152},
    {"NCHW", {64, 3, 7, 7}, "FRACTAL_Z_C04", {13, 4, 16, 16}, {17, 2, 6, 6}, 12562},
    {"HWCN", {4, 4, 18, 1}, "C1HWNCoC0", {2, 4, 4, 1, 16, 16}, {1, 2, 17, 0}, 5649},
    {"ND", {2, 2, 17, 4}, "FRACTAL_NZ", {2, 2, 1, 2, 16, 16}, {1, 0, 16, 3}, 1283},
    {"ND", {30, 33}, "FRACTAL_NZ", {2, 2, 16, 32}, {29, 32}, 1952, "uint8"},
    {"ND", {17, 40}, "FRACTAL_NZ", {3, 2, 16, 16}, {16, 5}, 261},
    {"ND", {17, 40}, "FRACTAL_ZZ", {2, 3, 16, 16}, {16, 5}, 773},
    // Flat element 16 of two shapes with one count.
    {"ND", {32, 32}, "FRACTAL_NZ", {2, 2, 16, 16}, {0, 16}, 512},
    {"ND", {16, 64}, "FRACTAL_NZ", {4, 1, 16, 16}, {0, 16}, 256},
    // Short shapes.
    {"NCHW", {20}, "NC1HWC0", {1, 2, 1, 1, 16}, {17}, 17},
    {"ND", {17, 20}, "FRACTAL_Z", {2, 2, 16, 16}, {16, 19}, 816},
    // Where GraphEngine's shape code and data code disagree.
    {"NCHW", {1, 40, 1, 1}, "NC1HWC0", {1, 2, 1, 1, 32}, {0, 33, 0, 0}, 33, "bool"},
    {"NCHW", {20, 3, 3, 3}, "FRACTAL_Z_C04", {2, 2, 16, 32}, {17, 1, 2, 2}, 1569, "int8"},
    {"ND", {17}, "FRACTAL_NZ", {2, 1, 16, 16}, {16}, 256},
    {"NCHW", {1, 17, 1, 1}, "NC1HWC0", {1, 2, 1, 1, 16}, {0, 16, 0, 0}, 16, "float64"},
};

int64_t count_of(const Numbers& shape) {
  return std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

TEST(Layout, GivesTheWorkedShapesAndOffsets) {
  for (const Worked& row : kWorked) {
    SCOPED_TRACE(format("{} [{}] as {}", row.origin, join(row.shape, ","), row.layout));
    const Packing packing(
        row.shape, {.layout = row.layout, .origin_layout = row.origin, .dtype = row.dtype, .groups = row.groups});
    ASSERT_EQ(packing.device_shape(), row.device_shape);
    EXPECT_EQ(packing.device_offset(row.index), row.offset);

    const int width = bit_width(parse_dtype(row.dtype).value()) / 8;
    int64_t flat = 0;
    for (size_t axis = 0; axis < row.shape.size(); ++axis) flat = flat * row.shape[axis] + row.index[axis];
    std::vector<std::byte> origin(count_of(row.shape) * width);
    std::vector<std::byte> expected(count_of(row.device_shape) * width);
    origin[flat * width] = expected[row.offset * width] = std::byte{1};
    std::vector<std::byte> device(expected.size(), std::byte{0xFF});
    packing.pack(origin, device);
    EXPECT_TRUE(device == expected);
  }
}

TEST(Layout, FillsShortShapesWithOnes) {
  const auto filled = [](const char* origin, Numbers shape, const char* present = "") {
    return Packing(shape, {.layout = origin, .origin_layout = origin, .present_axes = present}).device_shape();
  };
  EXPECT_EQ(filled("NCHW", {20}), Numbers({1, 20, 1, 1}));
  EXPECT_EQ(filled("HWCN", {20}), Numbers({1, 1, 20, 1}));
  EXPECT_EQ(filled("NCHW", {2, 3}), Numbers({1, 2, 3, 1}));
  EXPECT_EQ(filled("NHWC", {2, 3}), Numbers({1, 2, 3, 1}));
  EXPECT_EQ(filled("NCDHW", {2, 3}), Numbers({1, 1, 1, 2, 3}));
  EXPECT_EQ(filled("HWCN", {2, 3}), Numbers({1, 1, 2, 3}));
  EXPECT_EQ(filled("DHWCN", {2, 3}), Numbers({1, 1, 1, 2, 3}));
  EXPECT_EQ(filled("CHWN", {2, 3}), Numbers({1, 1, 2, 3}));
  EXPECT_EQ(filled("NDHWC", {2, 3}), Numbers({1, 1, 1, 2, 3}));
  EXPECT_EQ(filled("NCHW", {2, 3, 4}), Numbers({1, 2, 3, 4}));
  EXPECT_EQ(filled("NCDHW", {2, 3, 4, 5}), Numbers({1, 2, 3, 4, 5}));
  EXPECT_EQ(filled("NCHW", {2, 3}, "NC"), Numbers({2, 3, 1, 1}));
  EXPECT_THROW(Packing(Numbers{2, 3}, {.layout = "NC1HWC0", .origin_layout = "NCHW", .present_axes = "FORBIDDEN"}),
               shapewright::InputError);
}

TEST(Layout, RefusesWhatDoesNotFit) {
  const auto refuses = [](Numbers shape, const PackingOptions& options) {
    EXPECT_THROW(Packing(shape, options), shapewright::InputError) << options.layout << " " << join(shape, ",");
  };
  refuses({1, -1, 4, 4}, {"NC1HWC0", "NCHW"});
  refuses({1 << 20, 1 << 20, 2}, {"FRACTAL_NZ"});
  refuses({1 << 20, 1, 1 << 20, 1}, {"NC1HWC0", "NCHW"});
  refuses({1, 3, 4, 4}, {"NC1HWC0", "ND"});
  refuses({1, 3, 4, 4, 4}, {"NC1HWC0", "NCDHW"});
  refuses({8, 5, 3, 3}, {"FRACTAL_Z_C04", "NCHW"});
  refuses({8, 5, 3, 3}, {.layout = "FRACTAL_Z", .origin_layout = "NCHW", .groups = 3});
  refuses({}, {"FRACTAL_NZ"});
  refuses({4, 4}, {"FRACTAL_NZ", "ND", "int4"});
  refuses({4, 4}, {"FRACTAL_NX"});

  const Packing packing(Numbers{2, 2}, {"FRACTAL_NZ"});
  std::vector<std::byte> origin(16);
  std::vector<std::byte> too_short(1000);
  EXPECT_THROW(packing.pack(origin, too_short), shapewright::InputError);
  EXPECT_THROW(packing.device_offset(Numbers{2, 0}), shapewright::InputError);
}

IndexMap map_of(const char* layout, const char* origin, const Shape& shape) {
  return index_map(Placement::of(parse_layout(layout), AxisLetters::parse(origin).value()), shape, Blocks()).value();
}

TEST(Layout, HasSymbolicShapesAndBounds) {
  Scope scope;
  const Expr c = scope.declare({.name = "c", .declared = Bounds::between(1, 40)});
  const Expr h = scope.declare({.name = "h", .declared = Bounds::between(1, 7)});
  const Expr w = scope.declare({.name = "w", .declared = Bounds::between(1, 7)});
  const Expr blocks = map_of("NC1HWC0", "NCHW", {1, c, h, w}).device_shape()[1];
  EXPECT_EQ(to_string(blocks), "(c + 15)//16");
  EXPECT_EQ(scope.bounds(blocks), Bounds::between(1, 3));
  EXPECT_EQ(scope.bounds(map_of("FRACTAL_Z_C04", "NCHW", {64, 3, h, w}).device_shape()[0]), Bounds::between(1, 13));
}

TEST(Layout, ReshapeIsAViewOnlyWhereIndexMapsAgree) {
  Scope scope;
  const Expr n = scope.declare({.name = "n", .declared = Bounds::at_least(1)});
  const auto nz = [](const Shape& shape) { return map_of("FRACTAL_NZ", "ND", shape); };
  const auto plain = [](const Shape& shape) { return map_of("ND", "ND", shape); };
  EXPECT_FALSE(provably_agree(nz({32, 32}), nz({16, 64}), scope));
  EXPECT_TRUE(provably_agree(nz({n, 4, 17, 40}), nz({4 * n, 17, 40}), scope));
  EXPECT_FALSE(provably_agree(nz({2, 17, 16}), nz({34, 16}), scope));
  EXPECT_TRUE(provably_agree(nz({2, 32, 16}), plain({1024}), scope));
  EXPECT_TRUE(provably_agree(map_of("NC1HWC0", "NCHW", {n, 32, 1, 1}), plain({n, 32}), scope));
  EXPECT_FALSE(provably_agree(map_of("NC1HWC0", "NCHW", {n, 30, 1, 1}), plain({n, 30}), scope));
  EXPECT_TRUE(provably_agree(map_of("NC1HWC0", "NCHW", {n, 30, 4, 6}), map_of("NC1HWC0", "NCW", {n, 30, 24}), scope));
  EXPECT_FALSE(provably_agree(map_of("NHWC", "NCHW", {n, 3, 4, 4}), plain({n, 48}), scope));
}

TEST(Target, AscendRoundsAsGraphEngineDoes) {
  const MemoryRules rules = load_target("ascend").memory;
  const Numbers rows[] = {
      {0, 32, 512}, {480, 512, 512}, {481, 544, 1024}, {301056, 301088, 301568}, {1605632, 1605664, 1606144}};
  for (const Numbers& row : rows) {
    EXPECT_EQ(rules.tensor_bytes(row[0]), row[1]);
    EXPECT_EQ(rules.aligned(row[1]), row[2]);
  }
  EXPECT_EQ(rules.variable_bytes(513), 2048);
}

}  // namespace
}  // namespace sw
