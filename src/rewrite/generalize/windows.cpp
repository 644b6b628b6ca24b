// Kernels and pads that may have been computed from the exported size.
#include <algorithm>
#include <cstdlib>
#include <utility>

#include "rewrite/generalize/parameters.h"

namespace sw {
namespace {

/// Adaptive pools give a few bins on each axis.
constexpr int64_t kMostBins = 8;
/// The nodes between a size and the pads that were computed from it.
constexpr size_t kMostPadSteps = 200;

/// The padding in all with which a window gives `ceil(size/stride)` elements.
Expr same_padding(Expr size, const AxisWindow& window) {
  return max((ceil_div(size, window.stride) - 1) * window.stride + window.extent - size, 0);
}

bool is_same_padding(const Tracing& t, Expr size, const AxisWindow& window) {
  return t.freed.frozen(same_padding(size, window)) == window.before + window.after &&
         window.before == (window.before + window.after) / 2;
}

Cond keeps_phase(const Tracing& t, Expr size, int64_t stride) { return divisible(size - t.freed.frozen(size), stride); }

Hindrance padding_doubt(NodeId node, Expr size, const AxisWindow& window) {
  return {node,
          format("pads {} by {} and {} for a stride of {}", size, window.before, window.after, window.stride),
          {"SAME padding, which depends on the size", "these amounts"}};
}

/// For amounts that cannot be computed anew, and can only be confirmed.
Hindrance lopsided_doubt(NodeId node, Expr size, const AxisWindow& window, bool is_same) {
  const char* const hint = is_same ? ", as SAME padding would" : ", which may fill up the last window";
  return {node, padding_doubt(node, size, window).why + hint, {"these amounts"}};
}

std::string pads_text(const Exprs& before, const Exprs& after) {
  return format("{} and {}", to_string(before), to_string(after));
}

class PadReader {
 public:
  PadReader(Tracing& t, NodeId node, const Padding& padding)
      : t_(t),
        node_(node),
        padding_(padding),
        before_(padding.before.begin(), padding.before.end()),
        after_(padding.after.begin(), padding.after.end()) {}

  std::optional<Shape> run() {
    Shape shape = t_.operand(node_, 0).sizes();
    const std::string stated = pads_text(before_, after_);
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      if (t_.freed.varies(shape[axis])) read(axis, shape[axis]);
      shape[axis] = t_.scope.simplify(shape[axis] + before_[axis] + after_[axis]);
    }
    if (pads_text(before_, after_) == stated) return std::nullopt;
    const auto apply = [node = node_, before = before_, after = after_](Emitter& emit) {
      return emit.build().set_padding(node, emit.sizes(before), emit.sizes(after));
    };
    t_.repairs[node_].push_back({node_, t_.input(node_, 1), stated, pads_text(before_, after_), apply});
    return shape;
  }

 private:
  void read(int axis, Expr size) {
    const int64_t before = padding_.before[axis];
    const int64_t after = padding_.after[axis];
    if (const Exprs* wanted = t_.wanted_of(node_, axis)) {
      after_[axis] = product(*wanted) - size - before;
      const Expr total = after_[axis] + before;
      return t_.limit(
          {node_, format("pads {} to {}, and nothing tells how the sides are to share more", size, product(*wanted))},
          ge(total, 2 * before) && le(total, std::max(2 * before + 1, before + after)));
    }
    if (std::optional<AxisWindow> window = reading_window(axis)) {
      window->before += before;
      window->after += after;
      if (window->stride > 1) read_strided(axis, size, *window);
    } else if (before != after && std::max(std::abs(before), std::abs(after)) > 1 && !is_cut_into_blocks()) {
      const Expr padded = t_.freed.frozen(size) + before + after;
      const Hindrance doubt{node_,
                            format("pads {} by {} and {}, to {} in the export", size, before, after, padded),
                            {"these amounts", format("up to a multiple of {}", padded)}};
      if (t_.insist(doubt, size) == 1)
        (after > before ? after_ : before_)[axis] = floor_mod(-size - std::min(before, after), padded);
    }
  }

  void read_strided(int axis, Expr size, const AxisWindow& window) {
    const Cond agreement = keeps_phase(t_, size, window.stride);
    const bool is_all_here = window.before == padding_.before[axis] && window.after == padding_.after[axis];
    if (!is_all_here || !is_same_padding(t_, size, window)) {
      if (window.before != window.after) t_.choose(lopsided_doubt(node_, size, window, false), agreement);
      return;
    }
    const bool is_computed = is_computed_from(t_.freed.frozen(size));
    t_.shows_same_padding = t_.shows_same_padding || (!is_computed && window.before != window.after);
    // A reflection by as much on each side is a layer of its own.
    if (!is_computed && window.before == window.after && window.before > 0 && !padding_.with_zeros) return;
    if (!is_computed && t_.choose(padding_doubt(node_, size, window), agreement) == 1) return;
    const Expr total = t_.scope.simplify(same_padding(size, window));
    before_[axis] = floor_div(total, 2);
    after_[axis] = total - before_[axis];
  }

  std::optional<AxisWindow> reading_window(int axis) const {
    for (const NodeId reader : t_.readers(t_.model[node_].outputs[0]))
      for (const AxisWindow& window : t_.match->windows(reader).value_or(SlidingWindows()).axes)
        if (window.axis == axis) return window;
    return std::nullopt;
  }

  /// The Reshape then takes only the sizes that these amounts fill up.
  bool is_cut_into_blocks() const {
    return std::ranges::any_of(t_.readers(t_.model[node_].outputs[0]),
                               [&](NodeId reader) { return t_.match->form(reader) == Form::Reshape; });
  }

  /// Whether the export left the arithmetic behind the amounts, and that subtracts the size.
  bool is_computed_from(Expr size) const {
    std::vector<ValueId> values{t_.input(node_, 1)};
    for (size_t i = 0; i < values.size() && i < kMostPadSteps; ++i) {
      const NodeId producer = values[i] ? t_.model[values[i]].producer : NodeId();
      if (!producer) continue;
      const Tensor& taken = t_.operand(producer, 1);
      const std::vector<Real> reals = taken.real_values().value_or(std::vector<Real>());
      const bool is_size =
          taken.values == std::vector{size} || reals == std::vector{Real(static_cast<double>(size.offset()))};
      if (t_.match->form(producer) == Form::Sub && is_size && size.offset() >= kLeastTelling) return true;
      for (const ValueId input : t_.model[producer].inputs)
        if (std::ranges::count(values, input) == 0) values.push_back(input);
    }
    return false;
  }

  Tracing& t_;
  NodeId node_;
  const Padding& padding_;
  Exprs before_;
  Exprs after_;
};

/// A pool whose one window is the whole image.
std::optional<Shape> read_whole_pool(Tracing& t, NodeId node, const SlidingWindows& windows) {
  Shape shape = t.operand(node, 0).sizes();
  Ints axes;
  Exprs kernel;
  for (const AxisWindow& window : windows.axes) {
    const Expr size = shape[window.axis];
    if (window.extent == 1 && window.stride == 1) continue;
    if (t.freed.frozen(size) != window.extent || window.before + window.after > 0) return std::nullopt;
    axes.push_back(window.axis);
    kernel.push_back(window.extent);
  }
  const auto freed = std::ranges::find_if(axes, [&](int64_t axis) { return t.freed.varies(shape[axis]); });
  if (freed == axes.end()) return std::nullopt;
  const Hindrance doubt{
      node,
      format("has a kernel of {}, which covered all of {} in the export", to_string(kernel), shape[*freed]),
      {"a pool over everything", "this kernel"}};
  // Pools of two or three are everywhere, and one of them may reach the last element by chance.
  const int64_t usual = windows.pooling == Pooling::Max ? 3 : 2;
  if (t.freed.number(shape[*freed]) <= usual && t.insist(doubt, shape[*freed]) == 1) return std::nullopt;
  const auto apply = [axes, pooling = windows.pooling](Emitter& emit) {
    return emit.replace_result(emit.build().pool_whole(emit.input(0), pooling, axes));
  };
  t.repairs[node].push_back({node, {}, "kernel " + to_string(kernel), "the whole of each axis", apply});
  for (const int64_t axis : axes) shape[axis] = 1;
  return shape;
}

/// An adaptive pool is exported with the kernel that gives its bins at the exported size.
void check_bins(Tracing& t, NodeId node, Expr size, const AxisWindow& window) {
  const int64_t exported = t.freed.number(size).value_or(0);
  if (window.before + window.after > 0 || exported % window.stride != 0) return;
  const int64_t bins = exported / window.stride;
  if (window.extent == window.stride && window.extent != 2 && bins > 1 && bins <= kMostBins)
    t.insist({node,
              format("pools {} into {} bins in the export, as an adaptive pool would at every size", size, bins),
              {"this kernel"}},
             size);
}

}  // namespace

std::optional<Shape> read_pad(Tracing& t, NodeId node) {
  const std::optional<Padding> padding = t.match->padding(node);
  return padding ? PadReader(t, node, *padding).run() : std::nullopt;
}

std::optional<Shape> read_windows(Tracing& t, NodeId node) {
  const SlidingWindows windows = t.match->windows(node).value();
  const Tensor& data = t.operand(node, 0);
  if (!data.ranked() || data.rank() != std::ssize(windows.axes) + 2 || windows.pads_itself) return std::nullopt;
  if (windows.pooling != Pooling::None)
    if (std::optional<Shape> shape = read_whole_pool(t, node, windows)) return shape;
  const NodeId before = t.model[t.input(node, 0)].producer;
  const bool is_padded = before && t.match->form(before) == Form::Pad;
  const auto slides = [](const AxisWindow& window) { return window.extent > 1 || window.stride > 1; };
  for (const AxisWindow& window : windows.axes) {
    const Expr size = data.size(window.axis);
    if (!t.freed.varies(size) || window.stride < 1) continue;
    if (windows.pooling == Pooling::Average && (slides(window) || std::ranges::none_of(windows.axes, slides)))
      check_bins(t, node, size, window);
    if (window.stride == 1) continue;
    const bool is_same = is_same_padding(t, size, window);
    if (window.before == window.after) {
      if (is_same && window.extent > 1 && !is_padded)
        t.hidden_padding.push_back({lopsided_doubt(node, size, window, true), keeps_phase(t, size, window.stride)});
      continue;
    }
    t.shows_same_padding = t.shows_same_padding || is_same;
    t.choose(lopsided_doubt(node, size, window, is_same), keeps_phase(t, size, window.stride));
  }
  return std::nullopt;
}

void limit_hidden_padding(Tracing& t) {
  if (!t.shows_same_padding) return;
  for (const SizeLimit& limit : t.hidden_padding) t.choose(limit, limit.condition);
}

}  // namespace sw
