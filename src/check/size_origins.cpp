// An example, for `x: [n, 3, h, w]` and a filter `k: [8, 3, 2, 2]`:
//
//   a = Conv<strides = [2, 2]>(x, k)   [n, 8, h // 2, w // 2]
//   b = Relu(a)                        the same
//
// The `origin` of b's axis 2 is a's: Relu reads `h // 2`, and Conv does not. Its `sources` are the places that Conv
// reads which share a symbol with it, here x's axis 2. The origin of b's axis 1 is k's axis 0. At `h = 4` axis 2 has
// size 2, as the filter's has, but Conv's entry says that this is a filter, whose extent never becomes a size.
#include "check/size_origins.h"

#include <algorithm>
#include <deque>

#include "analysis/node_view.h"

namespace sw {
namespace {

constexpr size_t kSmallConstant = 8;

bool share_a_symbol(Expr a, Expr b) {
  return std::ranges::any_of(a.symbols(), [&](SymbolId symbol) { return b.mentions(symbol); });
}

bool at_same_index(const Place& a, const Place& b) { return a.index == b.index && a.is_element == b.is_element; }

bool has_size(const Tensor& tensor, Expr size) {
  return tensor.ranked() && std::ranges::find(tensor.sizes(), size) != tensor.sizes().end();
}

}  // namespace

std::optional<Expr> size_in(const Facts& facts, const Place& place) {
  const Tensor& tensor = facts[place.value];
  if (!tensor.ranked() || place.index >= (place.is_element ? std::ssize(tensor.values) : tensor.rank()))
    return std::nullopt;
  return place.is_element ? tensor.values[place.index] : tensor.size(place.index);
}

Expr SizeOrigins::size_at(const Place& place) const { return size_in(facts_, place).value(); }

bool SizeOrigins::is_input(ValueId value) const {
  if (model_[value].graph != model_.main || !facts_[value].reached || is_constant(value)) return false;
  const NodeId producer = model_[value].producer;
  return !producer || (model_[producer].inputs.empty() && model_.dialect->inputs_have_producers &&
                       std::ranges::find(model_[model_.main].inputs, value) != model_[model_.main].inputs.end());
}

bool SizeOrigins::is_constant(ValueId value) const {
  const NodeId producer = model_[value].producer;
  const Tensor& tensor = facts_[value];
  if (!producer) return model_[value].initializer && tensor.constant;
  return model_[producer].inputs.empty() && model_[producer].subgraphs().empty() &&
         (tensor.constant || tensor.constant_values());
}

NodeId SizeOrigins::maker(ValueId value) const {
  if (model_[value].producer || model_[value].initializer) return model_[value].producer;
  return model_[model_[value].graph].owner;
}

std::vector<Place> SizeOrigins::places_read_by(NodeId node, bool with_results) const {
  std::vector<ValueId> values(model_[node].inputs.begin(), model_[node].inputs.end());
  if (with_results)
    for (const GraphId graph : model_[node].subgraphs())
      values.insert(values.end(), model_[graph].outputs.begin(), model_[graph].outputs.end());
  std::vector<Place> places;
  for (const ValueId value : values) {
    if (!value || !facts_[value].reached || !facts_[value].ranked()) continue;
    for (int axis = 0; axis < facts_[value].rank(); ++axis) places.push_back({value, axis, false});
    for (int index = 0; index < std::ssize(facts_[value].values); ++index) places.push_back({value, index, true});
  }
  return places;
}

std::vector<Place> SizeOrigins::find(NodeId node, Expr size, std::optional<Place> like) const {
  std::vector<Place> places = places_read_by(node, like && model_[like->value].producer);
  std::erase_if(places, [&](const Place& place) { return size_at(place) != size; });
  if (!like) return places;

  const auto unlikeness = [&](const Place& place) {
    const int shift =
        place.is_element || like->is_element ? 0 : facts_[place.value].rank() - facts_[like->value].rank();
    const bool is_aligned = place.index == like->index || place.index == like->index + shift;
    const bool is_alike = place.is_element == like->is_element;
    // Weights and targets settle a number, even where the data happen to have it already.
    const bool settles = size.is_constant() && is_constant(place.value) && (is_alike || is_aligned);
    return std::tuple(!settles, !is_aligned, !is_alike);
  };
  std::ranges::stable_sort(places, {}, unlikeness);
  return places;
}

/// A filter gives its result a number of channels, and never a spatial size.
bool SizeOrigins::is_equal_by_chance(NodeId node, const Place& other, const Place& result) const {
  const OpDef* entry = table_.find(model_, node);
  if (other.is_element || result.is_element || !entry || !entry->layout) return false;
  const NodeView view(model_, node, facts_);
  const auto is_spatial = [&](const PortLayout& layout, const Place& place) {
    const std::string letters = layout.letters(facts_[place.value].rank());
    return !letters.empty() && letters[place.index] != 'N' && letters[place.index] != 'C';
  };
  const auto& inputs = model_[node].inputs;
  const auto port = static_cast<int>(std::ranges::find(inputs, other.value) - inputs.begin());
  const PortLayout read = entry->layout(view, {Side::Input, port});
  return read.is_filter && (is_spatial(read, other) || is_spatial(entry->layout(view, {Side::Output, 0}), result));
}

std::optional<Place> SizeOrigins::earlier(const Place& place) const {
  const NodeId node = maker(place.value);
  if (!node) return std::nullopt;
  std::vector<Place> places = find(node, size_at(place), place);
  std::erase_if(places, [&](const Place& other) {
    const bool differs_in_instance = instance_ && size_in(*instance_, other) != size_in(*instance_, place);
    return differs_in_instance || is_equal_by_chance(node, other, place);
  });
  if (places.empty()) return std::nullopt;
  // Many unrelated axes have size 1, so a 1 is followed only while it stays at the same index.
  if (size_at(place) == 1 && !at_same_index(places[0], place)) return std::nullopt;
  return places[0];
}

Place SizeOrigins::origin(Place place) const {
  HashSet<Place> path;
  while (!origins_.contains(place) && path.insert(place).second) place = earlier(place).value_or(place);
  if (origins_.contains(place)) place = origins_.at(place);
  for (const Place& passed : path) origins_.emplace(passed, place);
  return place;
}

std::vector<Place> SizeOrigins::sources(const Place& place) const {
  const NodeId node = maker(place.value);
  if (!node) return {};
  const Expr size = size_at(place);
  std::vector<Place> places = places_read_by(node, !!model_[place.value].producer);
  if (size.is_constant()) {
    std::erase_if(places, [&](const Place& other) {
      const bool is_same_axis = at_same_index(other, place) && facts_[other.value].rank() == facts_[place.value].rank();
      return !is_same_axis || is_constant(other.value);
    });
  } else {
    std::erase_if(places, [&](const Place& other) { return !share_a_symbol(size_at(other), size); });
    // A size that reaches the output unchanged went into another axis, unless nothing else explains this one.
    const auto passes = [&](const Place& other) {
      const bool is_another_axis = !other.is_element && !place.is_element && other.index != place.index;
      return is_another_axis && has_size(facts_[place.value], size_at(other));
    };
    if (!std::ranges::all_of(places, passes)) std::erase_if(places, passes);
  }
  HashSet<Expr> seen{size};
  std::erase_if(places, [&](const Place& other) { return !seen.insert(size_at(other)).second; });
  return places;
}

std::vector<TraceStep> SizeOrigins::trace(const Place& place, size_t most) const {
  const auto is_small_constant = [&](ValueId value) {
    return is_constant(value) && !facts_[value].values.empty() && facts_[value].values.size() <= kSmallConstant;
  };
  std::vector<TraceStep> steps{{origin(place), size_at(place)}};
  HashMap<Expr, size_t> known{{steps[0].size, 0}};
  for (size_t next = 0; next < steps.size(); ++next) {
    for (const Place& source : sources(steps[next].place)) {
      if (steps.size() == most && !known.contains(size_at(source))) continue;
      const auto [entry, is_new] = known.emplace(size_at(source), steps.size());
      if (is_new) steps.push_back({origin(source), size_at(source)});
      steps[next].sources.push_back(entry->second);
    }
    if (const NodeId node = model_[steps[next].place.value].producer)
      for (const ValueId input : model_[node].inputs)
        if (input && is_small_constant(input)) steps[next].constants.push_back(input);
  }
  return steps;
}

ValueId SizeOrigins::constant_behind(NodeId node, int64_t size) const {
  constexpr size_t kMaxVisits = 2000;
  enum class Likeliness : uint8_t { Unrelated, ReadByNode, HasSuchAxis, Sure };
  using enum Likeliness;
  const auto likeliness = [&](const Tensor& tensor, const Node& reader) {
    const bool holds_it = std::ranges::find(tensor.values, Expr(size)) != tensor.values.end();
    // A lone number is more often an axis than a size, unless it goes into a shape.
    const bool builds_shape =
        !reader.outputs.empty() && reader.outputs[0] && facts_[reader.outputs[0]].values.size() > 1;
    if (holds_it && (tensor.values.size() > 1 || builds_shape)) return Sure;
    const bool is_own = &reader == &model_[node];
    const bool has_it = tensor.ranked() && tensor.rank() > 1 && has_size(tensor, size);
    if (is_own && (has_it || tensor.values.size() > 1)) return Sure;
    return has_it ? HasSuchAxis : is_own ? ReadByNode : Unrelated;
  };

  ValueId best;
  Likeliness best_score = Unrelated;
  HashSet<ValueId> seen;
  for (std::deque<NodeId> nodes{node}; !nodes.empty() && seen.size() < kMaxVisits; nodes.pop_front()) {
    for (const ValueId input : model_[nodes.front()].inputs) {
      if (!input || !seen.insert(input).second) continue;
      if (is_constant(input)) {
        const Likeliness score = likeliness(facts_[input], model_[nodes.front()]);
        if (score == Sure) return input;
        if (!best || score > best_score) std::tie(best, best_score) = std::pair(input, score);
      } else if (const NodeId producer = model_[input].producer) {
        // What does not depend on the data is searched first, and to its end.
        nodes.insert(facts_[input].from_data ? nodes.end() : nodes.begin() + 1, producer);
      }
    }
  }
  return best;
}

}  // namespace sw
