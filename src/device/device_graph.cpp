#include "device/device_graph.h"

#include <algorithm>

#include "device/layout/conversion_steps.h"

namespace sw {
namespace {

constexpr int kHandleBits = 64;
constexpr int64_t kNominalSize = 256;

bool fits(const Ints& elements, DType dtype) {
  return std::ranges::all_of(elements, [&](int64_t e) { return lowest(dtype) <= e && e <= highest(dtype); });
}

}  // namespace

DeviceGraph::DeviceGraph(const Model& model, const OpTable& table, const Facts& facts, const Target& target)
    : model_(model),
      facts_(facts),
      target_(target),
      defs_(model.nodes.size(), nullptr),
      lifespans_(model.values.size(), Lifespan::Run),
      is_graph_input_(model.values.size(), false) {
  survey(model.main, table);
}

void DeviceGraph::survey(GraphId graph, const OpTable& table) {
  graphs_.push_back(graph);
  for (const ValueId value : model_[graph].initializers)
    if (!facts_[value].from_data) lifespans_[value] = Lifespan::Constant;
  for (const ValueId value : model_[graph].inputs) is_graph_input_[value] = !is_constant(value);
  for (const NodeId id : model_[graph].nodes) {
    defs_[id] = table.find(model_, id);
    for (const GraphId subgraph : model_[id].subgraphs()) survey(subgraph, table);
    nodes_.push_back(id);
    const Lifespan lifespan = lifespan_of_results(id);
    for (const ValueId output : model_[id].outputs)
      if (output) lifespans_[output] = lifespan;
  }
}

Lifespan DeviceGraph::lifespan_of_results(NodeId id) const {
  const Node& node = model_[id];
  if (has(id, Trait::Variable)) return Lifespan::Variable;
  const auto is_fixed = [&](ValueId value) {
    return !value || (!is_graph_input(value) && !facts_[value].from_data && facts_[value].static_count());
  };
  const bool folds = !may_have_effects(id) && !has(id, Trait::Quantization) &&
                     std::ranges::all_of(node.inputs, [&](ValueId value) { return !value || is_constant(value); }) &&
                     std::ranges::all_of(node.outputs, is_fixed);
  return folds ? Lifespan::Constant : Lifespan::Run;
}

bool DeviceGraph::computes(NodeId node) const {
  return std::ranges::any_of(model_[node].outputs, [&](ValueId value) {
    return value && facts_[value].reached && lifespan(value) == Lifespan::Run && !is_graph_input(value);
  });
}

SmallVector<ValueId> DeviceGraph::reads(NodeId node) const {
  SmallVector<ValueId> values;
  for (const ValueId input : model_[node].inputs)
    if (input) values.push_back(input);
  values.append(model_.captures(node));
  return values;
}

SmallVector<NodeId> DeviceGraph::predecessors(NodeId node) const {
  SmallVector<NodeId> nodes;
  for (const ValueId value : reads(node))
    if (model_[value].producer) nodes.push_back(model_[value].producer);
  nodes.append(*model_[node].after);
  return nodes;
}

DType DeviceGraph::device_dtype(ValueId value) const {
  const Tensor& tensor = facts_[value];
  const DType mapped = target_.device_dtype(tensor.dtype);
  if (mapped == tensor.dtype || !is_integer(mapped)) return mapped;
  // Such as the INT64_MAX that ends a Slice.
  const std::optional<Ints> elements = tensor.constant_values();
  return elements && !fits(*elements, mapped) ? tensor.dtype : mapped;
}

size_t DeviceGraph::ViewKey::hash() const {
  size_t seed = hash_mix(static_cast<size_t>(dtype), static_cast<size_t>(placement.layout.kind) << 8U);
  for (const Expr size : shape) seed = hash_mix(seed, size.hash());
  return seed;
}

const DeviceView* DeviceGraph::view(ValueId value, const Placement& placement) const {
  const Tensor& tensor = facts_[value];
  if (!tensor.reached || !tensor.ranked() || tensor.contents) return nullptr;
  ViewKey key{tensor.sizes(), placement, device_dtype(value)};
  if (const auto found = known_views_.find(key); found != known_views_.end()) return found->second;
  const DeviceView* view = derive(key);
  known_views_.emplace(std::move(key), view);
  return view;
}

const DeviceView* DeviceGraph::derive(const ViewKey& key) const {
  const std::optional<Blocks> blocks = target_.blocks_for(key.placement.layout, key.dtype);
  if (!blocks) return nullptr;
  DeviceView view{.dtype = key.dtype, .blocks = *blocks};
  try {
    std::optional<IndexMap> map = index_map(key.placement, key.shape, *blocks);
    if (!map) return nullptr;
    view.map = std::move(*map);
    for (const Expr size : view.map.device_shape()) view.shape.push_back(scope().simplify(size));
    view.may_have_padding =
        key.placement.layout.is_blocked() && !scope().provably_equal(product(view.shape), product(key.shape));
  } catch (const Overflow&) {
    return nullptr;
  }
  view.most_elements = most_elements(view.shape, scope());
  view.most_bytes = bytes_of(view.most_elements, key.dtype);
  return &views_.emplace_back(std::move(view));
}

int stored_bits(DType dtype) { return bit_width(dtype) > 0 ? bit_width(dtype) : kHandleBits; }

std::optional<int64_t> bytes_of(std::optional<int64_t> count, DType dtype) {
  if (!count || dtype == DType::Unknown) return std::nullopt;
  return Bounds::exactly((Wide{*count} * stored_bits(dtype) + 7) / 8).high();
}

std::optional<int64_t> most_padding_bytes(const DeviceView& view, Scope& scope) {
  // Growing one axis at a time keeps the terms products, which bound far better than a difference of two counts.
  Bounds added = Bounds::exactly(0);
  for (const ConversionStep& step : packing_steps(view.map)) {
    if (step.kind != StepKind::Pad && step.kind != StepKind::Spread) continue;
    Shape slab = step.from;
    for (size_t axis = 0; axis < slab.size(); ++axis) {
      slab[axis] = step.to[axis] - step.from[axis];
      const std::optional<int64_t> count = most_elements(slab, scope);
      added = added + (count ? Bounds::exactly(*count) : Bounds());
      slab[axis] = step.to[axis];
    }
  }
  return bytes_of(added.high(), view.dtype);
}

double nominal_bytes(const Shape& shape, DType dtype, Scope& scope) {
  const auto nominal = [&](SymbolId symbol) -> std::optional<int64_t> {
    const Bounds bounds = scope.bounds(scope.expr(symbol));
    return bounds.high().value_or(std::max(bounds.low().value_or(0), kNominalSize));
  };
  double bytes = stored_bits(dtype) / 8.0;
  for (const Expr size : shape) bytes *= std::max<double>(1, evaluate(size, nominal).value_or(kNominalSize));
  return bytes;
}

std::optional<int64_t> most_elements(const Shape& shape, Scope& scope) {
  Bounds count = Bounds::exactly(1);
  int varying = 0;
  for (const Expr size : shape) {
    count = count * max(scope.bounds(size), Bounds::exactly(0));
    varying += size.is_constant() ? 0 : 1;
  }
  try {
    // Sizes that cannot all be large at once, as in `[n, 10 - n]`.
    if (varying > 1) count = Bounds::at_most(std::min(count.upper(), scope.bounds(product(shape)).upper()));
  } catch (const Overflow&) {
    return count.high();
  }
  return count.upper() < 0 ? 0 : count.high();
}

}  // namespace sw
