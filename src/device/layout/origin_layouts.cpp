#include "device/layout/origin_layouts.h"

#include <algorithm>

#include "analysis/axis_use.h"
#include "graph/axes.h"
#include "support/disjoint_sets.h"

namespace sw {
namespace {

PortLayout layout_at(const DeviceGraph& work, NodeId id, Port port) {
  const OpDef* entry = work.entry(id);
  return entry && entry->layout ? entry->layout(work.node_view(id), port) : PortLayout();
}

std::optional<int> rank_of(const DeviceGraph& work, ValueId value) {
  return value && work.facts()[value].ranked() ? std::optional(work.facts()[value].rank()) : std::nullopt;
}

/// A Transpose, by the sets of tensors on either side: output axis `i` is input axis `order[i]`.
struct Transposition {
  ValueId input;
  ValueId output;
  Ints order;
};

std::optional<Ints> transposed_order(const DeviceGraph& work, NodeId id) {
  const NodeView node = work.node_view(id);
  const std::optional<int> rank = node.rank(0);
  if (!rank || rank != rank_of(work, node.node().outputs.front())) return std::nullopt;
  Ints order(*rank, -1);
  for (int axis = 0; axis < *rank; ++axis)
    if (const AxisUse use = axis_use(work.entry(id), node, {0, axis}); use.is_kept() && use.to < rank)
      order[*use.to] = axis;
  return std::ranges::is_permutation(order, first_axes(*rank)) ? std::optional(order) : std::nullopt;
}

class Spreader {
 public:
  Spreader(const DeviceGraph& work, OriginLayouts stated)
      : work_(work), own_(std::move(stated)), shared_(own_.size()), sets_(own_.size()) {}

  OriginLayouts run() {
    for (const NodeId id : work_.nodes()) fix(id);
    if (std::ranges::all_of(own_, &AxisLetters::empty)) return std::move(own_);
    for (const NodeId id : work_.nodes()) link(id);
    for (const ValueId value : own_.ids()) name_set(value, own_[value]);
    cross_transpositions();
    for (const ValueId value : own_.ids())
      if (own_[value].empty()) own_[value] = shared_[sets_.find(value)];
    return std::move(own_);
  }

 private:
  void fix(NodeId id) {
    const Node& node = work_.model()[id];
    const auto name = [&](ValueId value, Side side, int port) {
      if (value && own_[value].empty()) own_[value] = fixed_origin(work_, id, side, port);
    };
    for (int port = 0; port < node.inputs.size(); ++port) name(node.inputs[port], Side::Input, port);
    if (!node.outputs.empty()) name(node.outputs.front(), Side::Output, 0);
  }

  void link(NodeId id) {
    const Node& node = work_.model()[id];
    if (node.inputs.empty() || node.outputs.empty()) return;
    if (work_.has(id, Trait::Permutes)) {
      if (auto order = transposed_order(work_, id))
        transpositions_.push_back({node.inputs[0], node.outputs[0], *order});
      return;
    }
    const std::optional<int> rank = rank_of(work_, node.outputs.front());
    if (!rank || !work_.has(id, Trait::Elementwise | Trait::AxesInPlace)) return;
    for (const ValueId input : node.inputs)
      if (rank_of(work_, input) == rank) sets_.unite(input, node.outputs.front());
    for (const ValueId output : node.outputs)
      if (rank_of(work_, output) == rank) sets_.unite(output, node.outputs.front());
  }

  /// The first names to reach a set stay.
  void name_set(ValueId member, AxisLetters names) {
    const ValueId set = sets_.find(member);
    if (names.empty() || !shared_[set].empty()) return;
    shared_[set] = names;
    named_.push_back(set);
  }

  void cross_transpositions() {
    HashMap<ValueId, std::vector<const Transposition*>> touching;
    for (const Transposition& t : transpositions_)
      for (const ValueId side : {t.input, t.output}) touching[sets_.find(side)].push_back(&t);
    // The list grows as it is walked.
    for (size_t next = 0; next < named_.size();) {
      const ValueId set = named_[next++];
      const std::string_view known = shared_[set].letters();
      for (const Transposition* t : touching[set]) {
        const bool forward = sets_.find(t->input) == set;
        std::string letters(known);
        for (size_t i = 0; i < known.size(); ++i) letters[forward ? i : t->order[i]] = known[forward ? t->order[i] : i];
        name_set(forward ? t->output : t->input, AxisLetters(letters));
      }
    }
  }

  const DeviceGraph& work_;
  OriginLayouts own_;
  OriginLayouts shared_;  ///< By the representative of each set.
  DisjointSets<ValueId> sets_;
  std::vector<ValueId> named_;
  std::vector<Transposition> transpositions_;
};

}  // namespace

AxisLetters fixed_origin(const DeviceGraph& work, NodeId id, Side side, int port) {
  const PortLayout layout = layout_at(work, id, {side, port});
  if (layout.order.empty()) return {};
  const Node& node = work.model()[id];
  const ValueId value = side == Side::Input ? node.inputs[port] : node.outputs[port];
  return AxisLetters(layout.letters(rank_of(work, value).value_or(0)));
}

int32_t filter_groups(const DeviceGraph& work, NodeId id, int port) {
  return static_cast<int32_t>(std::clamp<int64_t>(layout_at(work, id, {Side::Input, port}).groups, 1, INT32_MAX));
}

OriginLayouts origin_layouts(const DeviceGraph& work, OriginLayouts stated) {
  return Spreader(work, std::move(stated)).run();
}

}  // namespace sw
