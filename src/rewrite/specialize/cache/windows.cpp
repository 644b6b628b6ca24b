#include "rewrite/specialize/cache/windows.h"

#include <algorithm>

namespace sw::cache {
namespace {

/// Whether each element equals the one that lies a step further along all these axes.
bool repeats_along(const Constant& table, const Ints& shape, uint64_t axes) {
  const auto width = static_cast<size_t>(bit_width(table.dtype) / 8);
  const std::optional<std::string_view> bytes = table.bytes();
  if (!bytes || width == 0) return false;
  size_t step = 0;
  size_t count = 1;
  SmallVector<std::pair<size_t, size_t>> strides_and_sizes;
  for (int axis = static_cast<int>(shape.size()) - 1; axis >= 0; count *= shape[axis--]) {
    if ((axes & Window::bit_of(axis)) == 0) continue;
    strides_and_sizes.emplace_back(count, shape[axis]);
    step += count;
  }
  for (size_t i = 0; i < count; ++i) {
    const auto is_last = [&](const auto& axis) { return i / axis.first % axis.second == axis.second - 1; };
    if (std::ranges::none_of(strides_and_sizes, is_last) &&
        bytes->substr(i * width, width) != bytes->substr((i + step) * width, width))
      return false;
  }
  return true;
}

}  // namespace

std::optional<Exprs> slice_starts(const TwoRuns& runs, NodeId slice) {
  const std::optional<std::vector<AxisSlice>> slices = runs.match->slices(slice);
  if (!slices) return std::nullopt;
  const Tensor& data = runs.facts[runs.input(slice, 0)];
  Exprs starts(data.sizes().size(), Expr(0));
  for (const AxisSlice& each : *slices) {
    if (each.step != 1 || AxisSlice::is_open(each.start)) return std::nullopt;
    const Expr size = data.size(static_cast<int>(each.axis));
    const Expr start = select(lt(each.start, 0), max(each.start + size, 0), min(each.start, size));
    starts[each.axis] = runs.facts.scope.simplify(start);
    const auto is_input = [&](SymbolId id) { return runs.facts.scope.symbol(id).kind == SymbolKind::Input; };
    if (!std::ranges::all_of(starts[each.axis].symbols(), is_input)) return std::nullopt;
  }
  return starts;
}

std::optional<Window> Windows::cut(ValueId data, const std::optional<Window>& outer, const Exprs& starts,
                                   const Tensor& result) const {
  Window window = outer.value_or(Window{data});
  for (int axis = 0; axis < result.rank(); ++axis) {
    const Expr start = starts[axis];
    const Expr size = result.size(axis);
    if (start == 0 && size == runs_.facts[data].size(axis)) continue;
    if ((window.displaced & Window::bit_of(axis)) != 0) return std::nullopt;
    if (runs_.stays(start) && runs_.stays(size)) continue;
    const bool slides = runs_.moves(start) && runs_.stays(size);
    if (!slides && !(runs_.stays(start) && runs_.moves(size))) return std::nullopt;
    window.displaced |= Window::bit_of(axis);
    window.is_prefix = window.is_prefix && !slides;
  }
  return window;
}

bool Windows::agrees(const Window& window) {
  if (window.displaced == 0) return true;
  const Tensor& table = runs_.facts[window.table];
  const std::optional<Ints> shape = table.static_shape();
  if (!table.constant || !shape) return false;
  const auto [entry, is_new] = tested_.try_emplace({window.table, window.displaced});
  if (is_new) entry->second = repeats_along(*table.constant, *shape, window.displaced);
  return entry->second;
}

}  // namespace sw::cache
