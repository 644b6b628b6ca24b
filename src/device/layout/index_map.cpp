#include "device/layout/index_map.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace sw {
namespace {

/// The channel block of the `_C04` layouts, which are meant for images.
constexpr int64_t kImageChannels = 4;

/// Writes a layout's definition, one tiling after another.
class Tiler {
 public:
  Tiler(const Shape& origin, AxisLetters names) : map_{.origin = origin}, names_(names) { start(origin); }

  static Digit at(int axis) { return {.axis = axis}; }
  int rank() const { return static_cast<int>(map_.origin.size()); }
  /// A new axis of size 1.
  Digit unit() {
    tiling_.sizes.push_back(1);
    tiling_.blocks.push_back(1);
    return at(static_cast<int>(tiling_.sizes.size()) - 1);
  }
  /// In the first tiling: the axis of this name. A short shape is filled up with 1s.
  Digit named(char letter) {
    const std::optional<int> axis = names_.find(letter);
    return axis ? at(*axis) : unit();
  }
  Expr size(Digit whole) const { return tiling_.sizes[whole.axis]; }

  std::pair<Digit, Digit> cut(Digit whole, int64_t block) {
    tiling_.blocks[whole.axis] = block;
    return {whole, {whole.axis, true}};
  }
  /// Ends a tiling. The next one finds these axes with `at`.
  void regroup(std::vector<Digits> axes) {
    tiling_.axes = std::move(axes);
    map_.tilings.push_back(std::move(tiling_));
    start(map_.device_shape());
  }
  IndexMap finish(std::vector<Digits> axes) {
    regroup(std::move(axes));
    return std::move(map_);
  }

 private:
  void start(const Shape& sizes) { tiling_ = {.sizes = sizes, .blocks = Ints(sizes.size(), 1)}; }

  IndexMap map_;
  AxisLetters names_;
  Tiling tiling_;
};

IndexMap permuted(Tiler& t, AxisLetters order) {
  std::vector<Digits> axes;
  for (const char letter : order.letters()) axes.push_back({t.named(letter)});
  return t.finish(std::move(axes));
}

IndexMap nc1hwc0(Tiler& t, int64_t block) {
  const auto [c1, c0] = t.cut(t.named('C'), block);
  return t.finish({{t.named('N')}, {c1}, {t.named('H')}, {t.named('W')}, {c0}});
}

IndexMap ndc1hwc0(Tiler& t, Blocks blocks) {
  const auto [c1, c0] = t.cut(t.named('C'), blocks.c0);
  return t.finish({{t.named('N')}, {t.named('D')}, {c1}, {t.named('H')}, {t.named('W')}, {c0}});
}

/// oneDNN's `OIhw8i8o`, for blocks of 8.
IndexMap n1c1hwc0n0(Tiler& t, Blocks blocks) {
  const auto [n1, n0] = t.cut(t.named('N'), blocks.n0);
  const auto [c1, c0] = t.cut(t.named('C'), blocks.c0);
  return t.finish({{n1}, {c1}, {t.named('H')}, {t.named('W')}, {c0}, {n0}});
}

IndexMap c1hwncoc0(Tiler& t, Blocks blocks) {
  const auto [c1, c0] = t.cut(t.named('C'), blocks.c0);
  return t.finish({{c1}, {t.named('H')}, {t.named('W')}, {t.named('N')}, {c0}, {c0}});
}

/// The tiles of a filter. All of `before` and `after`, around its blocks of channels, make the first axis.
IndexMap filter_tiles(Tiler& t, Digits before, Digit n, Digit c, const Digits& after, Blocks blocks) {
  const auto [n1, n0] = t.cut(n, blocks.n0);
  const auto [c1, c0] = t.cut(c, blocks.c0);
  before.push_back(c1);
  before.append(after);
  return t.finish({before, {n1}, {n0}, {c0}});
}

std::optional<IndexMap> fractal_z(Tiler& t, int64_t groups, Blocks blocks) {
  const Digit n = t.named('N');
  const Digit c = t.named('C');
  const Digit d = t.named('D');
  const Digits window{t.named('H'), t.named('W')};
  if (groups == 1) return filter_tiles(t, {d}, n, c, window, blocks);

  const std::optional<int64_t> filters = t.size(n).constant();
  const std::optional<int64_t> channels = t.size(c).constant();
  if (!filters || !channels || *filters < groups || *filters % groups != 0) return std::nullopt;
  const int64_t per_group = *filters / groups;
  // As many groups as it takes to fill whole tiles are joined into one block-diagonal filter.
  const int64_t joined = std::min(
      groups, std::lcm(blocks.c0 / std::gcd(*channels, blocks.c0), blocks.n0 / std::gcd(per_group, blocks.n0)));

  const auto [group, filter] = t.cut(n, per_group);
  t.regroup({{group}, {d}, {filter}, {c}, window});
  const auto [set, member] = t.cut(Tiler::at(0), joined);
  t.regroup({{set, Tiler::at(1)}, {member, Tiler::at(2)}, {member, Tiler::at(3)}, {Tiler::at(4)}});
  return filter_tiles(t, {Tiler::at(0)}, Tiler::at(1), Tiler::at(2), {Tiler::at(3)}, blocks);
}

std::optional<IndexMap> fractal_z_c04(Tiler& t, Blocks blocks) {
  const Digit c = t.named('C');
  const std::optional<int64_t> channels = t.size(c).constant();
  if (!channels || *channels > kImageChannels) return std::nullopt;
  const auto [only_block, c4] = t.cut(c, kImageChannels);
  t.regroup({{t.named('N')}, {only_block, t.named('H'), t.named('W'), c4}});
  return filter_tiles(t, {}, Tiler::at(0), Tiler::at(1), {}, blocks);
}

/// A vector is one row.
IndexMap matrix_tiles(Tiler& t, LayoutKind kind, Blocks blocks) {
  const bool by_columns = kind == LayoutKind::FractalNZ;
  const auto [h1, h0] = t.cut(t.rank() > 1 ? Tiler::at(t.rank() - 2) : t.unit(), by_columns ? blocks.n0 : blocks.c0);
  const auto [w1, w0] = t.cut(Tiler::at(t.rank() - 1), blocks.c0);
  std::vector<Digits> axes;
  for (int axis = 0; axis < t.rank() - 2; ++axis) axes.push_back({Tiler::at(axis)});
  axes.insert(axes.end(), {{by_columns ? w1 : h1}, {by_columns ? h1 : w1}, {h0}, {w0}});
  return t.finish(std::move(axes));
}

/// The axes that a layout has a place for.
std::string_view known_axes(const Layout& layout) {
  if (layout.kind == LayoutKind::Permuted) return layout.order.letters();
  return layout.kind == LayoutKind::NDC1HWC0 || layout.kind == LayoutKind::FractalZ3D ? "NCDHW" : "NCHW";
}

/// One digit of a device offset, by what it adds to the row-major origin offset.
struct Stride {
  Expr extent;
  Expr step;
  /// For a digit of a padded axis, the step at which that axis ends. Else 0.
  Expr limit;
};

/// The digits of a map of at most one tiling, with those joined that run on into each other.
std::vector<Stride> strides_of(const IndexMap& map, Scope& scope) {
  if (map.tilings.empty()) return {{product(map.origin), 1, 0}};
  const Tiling& tiling = map.tilings.front();
  std::vector<Stride> strides;
  for (const Digit digit : tiling.digits()) {
    const Expr size = tiling.sizes[digit.axis];
    const int64_t block = tiling.blocks[digit.axis];
    const Expr step = product(tiling.sizes.span().subspan(digit.axis + 1));
    const Stride next{tiling.extent(digit), digit.is_inner ? step : step * block,
                      scope.provably(divisible(size, block)) ? 0 : step * size};
    if (scope.provably_equal(next.extent, 1)) continue;
    const bool runs_on = !strides.empty() && strides.back().limit == next.limit &&
                         scope.provably_equal(strides.back().step, next.step * next.extent);
    if (runs_on)
      strides.back() = {strides.back().extent * next.extent, next.step, next.limit};
    else
      strides.push_back(next);
  }
  if (strides.empty()) strides.push_back({1, 1, 0});
  return strides;
}

}  // namespace

Expr Tiling::extent(Digit digit) const {
  const int64_t block = blocks[digit.axis];
  if (digit.is_inner) return block;
  return block == 1 ? sizes[digit.axis] : ceil_div(sizes[digit.axis], block);
}

Digits Tiling::digits() const {
  Digits all;
  for (const Digits& axis : axes) all.append(axis);
  return all;
}

Shape Tiling::result() const {
  Shape shape;
  for (const Digits& axis : axes) {
    Expr size = 1;
    for (const Digit digit : axis) size *= extent(digit);
    shape.push_back(size);
  }
  return shape;
}

std::optional<int> IndexMap::device_axis(int axis) const {
  for (const Tiling& tiling : tilings) {
    const auto found = std::ranges::find(tiling.axes, Digits{Digit{.axis = axis}});
    if (found == tiling.axes.end() || tiling.blocks[axis] != 1) return std::nullopt;
    axis = static_cast<int>(found - tiling.axes.begin());
  }
  return axis;
}

std::optional<IndexMap> index_map(const Placement& placement, const Shape& origin, Blocks blocks) {
  if (placement.is_plain()) return IndexMap{.origin = origin};
  const Layout& layout = placement.layout;
  const bool is_unnamed_filter = layout.kind == LayoutKind::FractalZ && placement.origin.empty();
  const AxisLetters names = is_unnamed_filter ? AxisLetters("CN") : placement.origin;
  const bool fits = layout.is_matrix() ? !origin.empty() && origin.size() + 2 <= kMaxRank
                                       : names.rank() == origin.size() && names.within(known_axes(layout));
  if (!fits) return std::nullopt;

  Tiler t(origin, names);
  switch (layout.kind) {
    case LayoutKind::Origin: break;
    case LayoutKind::Permuted: return permuted(t, layout.order);
    case LayoutKind::NC1HWC0: return nc1hwc0(t, blocks.c0);
    case LayoutKind::NC1HWC0_C04: return nc1hwc0(t, kImageChannels);
    case LayoutKind::NDC1HWC0: return ndc1hwc0(t, blocks);
    case LayoutKind::N1C1HWC0N0: return n1c1hwc0n0(t, blocks);
    case LayoutKind::FractalZ:
    case LayoutKind::FractalZ3D: return fractal_z(t, placement.groups, blocks);
    case LayoutKind::FractalZC04: return fractal_z_c04(t, blocks);
    case LayoutKind::C1HWNCoC0: return c1hwncoc0(t, blocks);
    case LayoutKind::FractalNZ:
    case LayoutKind::FractalZZ: return matrix_tiles(t, layout.kind, blocks);
  }
  return std::nullopt;
}

bool provably_agree(const IndexMap& a, const IndexMap& b, Scope& scope) {
  if (a.tilings.empty() && b.tilings.empty()) return true;
  if (a.tilings.size() > 1 || b.tilings.size() > 1) return false;
  return std::ranges::equal(strides_of(a, scope), strides_of(b, scope), [&](const Stride& x, const Stride& y) {
    return scope.provably_equal(x.extent, y.extent) && scope.provably_equal(x.step, y.step) &&
           scope.provably_equal(x.limit, y.limit);
  });
}

}  // namespace sw
