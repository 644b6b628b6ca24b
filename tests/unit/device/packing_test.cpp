// Seeded random shapes under every layout, against each layout's index formula written out on its own.
#include "device/layout/packing.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

namespace sw {
namespace {

struct Axes {
  int64_t n = 0, c = 0, d = 0, h = 0, w = 0;

  int64_t& operator[](char letter) {
    return letter == 'N' ? n : letter == 'C' ? c : letter == 'D' ? d : letter == 'H' ? h : w;
  }
};

int64_t blocks_in(int64_t size, int64_t block) { return (size + block - 1) / block; }

Ints fractal_z_index(Axes i, Axes size, Blocks b, int64_t groups) {
  const int64_t k = size.n / groups;
  const int64_t e = std::min(groups, std::lcm(b.c0 / std::gcd(size.c, b.c0), b.n0 / std::gcd(k, b.n0)));
  const int64_t g = i.n / k;
  const int64_t c = g % e * size.c + i.c;
  const int64_t n = g % e * k + i.n % k;
  const int64_t plane = (g / e * size.d + i.d) * blocks_in(e * size.c, b.c0) + c / b.c0;
  return {(plane * size.h + i.h) * size.w + i.w, n / b.n0, n % b.n0, c % b.c0};
}

/// The matrix layouts get the origin `NCHW`.
Ints device_index(const Placement& placement, Axes i, Axes size, Blocks b) {
  const int64_t k = (i.h * size.w + i.w) * 4 + i.c;
  Ints permuted;
  switch (placement.layout.kind) {
    case LayoutKind::NC1HWC0: return {i.n, i.c / b.c0, i.h, i.w, i.c % b.c0};
    case LayoutKind::NC1HWC0_C04: return {i.n, i.c / 4, i.h, i.w, i.c % 4};
    case LayoutKind::NDC1HWC0: return {i.n, i.d, i.c / b.c0, i.h, i.w, i.c % b.c0};
    case LayoutKind::N1C1HWC0N0: return {i.n / b.n0, i.c / b.c0, i.h, i.w, i.c % b.c0, i.n % b.n0};
    case LayoutKind::FractalZ:
    case LayoutKind::FractalZ3D: return fractal_z_index(i, size, b, placement.groups);
    case LayoutKind::FractalZC04: return {k / b.c0, i.n / b.n0, i.n % b.n0, k % b.c0};
    case LayoutKind::C1HWNCoC0: return {i.c / b.c0, i.h, i.w, i.n, i.c % b.c0, i.c % b.c0};
    case LayoutKind::FractalNZ: return {i.n, i.c, i.w / b.c0, i.h / b.n0, i.h % b.n0, i.w % b.c0};
    case LayoutKind::FractalZZ: return {i.n, i.c, i.h / b.c0, i.w / b.c0, i.h % b.c0, i.w % b.c0};
    case LayoutKind::Origin:
    case LayoutKind::Permuted:
      for (const char letter : placement.layout.order.letters()) permuted.push_back(i[letter]);
  }
  return permuted;
}

struct Case {
  Placement placement;
  std::string letters;
  Axes size{1, 1, 1, 1, 1};
  Blocks blocks;
  int width = 1;
};

Case random_case(const char* name, std::mt19937& random) {
  const auto up_to = [&](int64_t most) { return static_cast<int64_t>(1 + random() % most); };
  const Layout layout = parse_layout(name);
  const bool has_depth =
      layout.kind == LayoutKind::NDC1HWC0 || layout.kind == LayoutKind::FractalZ3D || layout.order.find('D');
  const bool has_groups = layout.kind == LayoutKind::FractalZ || layout.kind == LayoutKind::FractalZ3D;
  Case test{
      .letters = has_depth ? "NCDHW" : "NCHW", .blocks = {2 << up_to(4), 2 << up_to(3)}, .width = 1 << (up_to(5) - 1)};
  if (!layout.is_matrix()) std::ranges::shuffle(test.letters, random);
  for (const char letter : test.letters) test.size[letter] = up_to(3);
  for (int long_axes = 0; long_axes < 2; ++long_axes)
    test.size[test.letters[up_to(4) - 1]] = up_to(up_to(2) == 1 ? 70 : 20);
  if (layout.kind == LayoutKind::FractalZC04) test.size.c = up_to(4);
  const int64_t groups = has_groups && up_to(2) == 1 ? up_to(20) : 1;
  if (groups > 1) test.size.n = groups * up_to(4);
  test.placement = {layout, AxisLetters(test.letters), static_cast<int32_t>(groups)};
  return test;
}

void check(Case test, std::mt19937& random) {
  Shape origin;
  for (const char letter : test.letters) origin.push_back(test.size[letter]);
  SCOPED_TRACE(
      format("{} {}, {} groups, {} bytes", test.letters, to_string(origin), test.placement.groups, test.width));
  const IndexMap map = index_map(test.placement, origin, test.blocks).value();
  const Shape shape = map.device_shape();

  std::vector<std::byte> data(product(origin).offset() * test.width);
  for (std::byte& byte : data) byte = static_cast<std::byte>(1 + random() % 255);
  std::vector<std::byte> expected(product(shape).offset() * test.width);
  for (int64_t flat = 0; flat < data.size() / test.width; ++flat) {
    Axes at;
    int64_t rest = flat;
    for (size_t axis = origin.size(); axis-- > 0; rest /= origin[axis].offset())
      at[test.letters[axis]] = rest % origin[axis].offset();
    const Ints index = device_index(test.placement, at, test.size, test.blocks);
    int64_t offset = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      ASSERT_LT(index.at(axis), shape[axis].offset());
      offset = offset * shape[axis].offset() + index[axis];
    }
    std::copy_n(&data[flat * test.width], test.width, &expected[offset * test.width]);
  }

  std::vector<std::byte> packed(expected.size(), std::byte{0xFF});
  pack(map, test.width, data, packed);
  ASSERT_TRUE(packed == expected);
  std::vector<std::byte> unpacked(data.size());
  unpack(map, test.width, packed, unpacked);
  ASSERT_TRUE(unpacked == data);
}

TEST(Packing, FollowsTheFormulaAndRoundTrips) {
  for (const char* name :
       {"NCHW", "NHWC", "HWCN", "CHWN", "NCDHW", "NDHWC", "DHWCN", "DHWNC", "NC1HWC0", "NC1HWC0_C04", "NDC1HWC0",
        "N1C1HWC0N0", "FRACTAL_Z", "FRACTAL_Z_3D", "FRACTAL_Z_C04", "C1HWNCoC0", "FRACTAL_NZ", "FRACTAL_ZZ"})
    for (unsigned seed = 0; seed < 60; ++seed) {
      SCOPED_TRACE(format("{}, seed {}", name, seed));
      std::mt19937 random(seed);
      check(random_case(name, random), random);
    }
}

/// Wherever two maps are said to agree, they must.
TEST(Packing, AgreementOfIndexMapsIsSound) {
  Scope scope;
  std::vector<IndexMap> maps;
  for (const Shape& shape : std::vector<Shape>{{1, 2, 4, 6},
                                               {2, 1, 6, 4},
                                               {2, 4, 6, 1},
                                               {1, 12, 1, 4},
                                               {4, 3, 2, 2},
                                               {4, 3, 1, 4},
                                               {1, 1, 12, 4},
                                               {2, 2, 3, 4},
                                               {1, 4, 3, 4},
                                               {8, 6, 1, 1},
                                               {12, 4, 1, 1},
                                               {16, 3, 1, 1}})
    for (const char* name : {"ND", "NHWC", "HWCN", "NC1HWC0", "FRACTAL_Z", "C1HWNCoC0", "FRACTAL_NZ", "FRACTAL_ZZ"})
      maps.push_back(index_map(Placement::of(parse_layout(name), AxisLetters("NCHW")), shape, {4, 2}).value());
  const auto packed = [](const IndexMap& map) {
    std::vector<std::byte> data(48);
    for (size_t i = 0; i < data.size(); ++i) data[i] = static_cast<std::byte>(i + 1);
    std::vector<std::byte> device(product(map.device_shape()).offset());
    pack(map, 1, data, device);
    return device;
  };
  int agreements = 0;
  for (const IndexMap& a : maps)
    for (const IndexMap& b : maps) {
      if (&a == &b || !provably_agree(a, b, scope)) continue;
      ++agreements;
      EXPECT_TRUE(packed(a) == packed(b)) << to_string(a.device_shape()) << " and " << to_string(b.device_shape());
    }
  EXPECT_GT(agreements, 12 * 11);
}

}  // namespace
}  // namespace sw
