#include "ops/onnx/compound_matcher.h"

#include <algorithm>
#include <array>
#include <utility>

#include "graph/axes.h"
#include "ops/onnx/decoding.h"

namespace sw::onnx {
namespace {

std::optional<Ramp> clip_ramp(const NodeView& node) {
  Ramp ramp{.x = node.node().inputs[0]};
  const auto bound = [&](int index, std::string_view attribute, double open) {
    return node.has_input(index) ? only_number(node.input(index)) : node.real(attribute, static_cast<float>(open));
  };
  const std::optional<double> low = bound(1, "min", ramp.low);
  const std::optional<double> high = bound(2, "max", ramp.high);
  if (!low || !high || !(*low <= *high)) return std::nullopt;
  ramp.low = *low;
  ramp.high = *high;
  return ramp;
}

/// Of a Min or a Max with a number.
std::optional<Ramp> one_sided_ramp(const NodeView& node, double Ramp::* side) {
  for (int index = 0; index < 2 && node.input_count() == 2; ++index) {
    const std::optional<double> bound = only_number(node.input(1 - index));
    if (!bound) continue;
    Ramp ramp{.x = node.node().inputs[index]};
    ramp.*side = *bound;
    return ramp;
  }
  return std::nullopt;
}

}  // namespace

std::string_view CompoundMatcher::standard_operator(NodeId id) const {
  const Node& node = model_[id];
  return node.domain.empty() && !node.inputs.empty() && model_.opset() >= 7 ? node.op : std::string_view();
}

RealFunction CompoundMatcher::real_function(NodeId id) const {
  using enum RealFunction;
  using Entry = std::pair<std::string_view, RealFunction>;
  static constexpr auto kFunctions = std::to_array<Entry>({{"Erf", Erf},
                                                           {"Neg", Negation},
                                                           {"Pow", Power},
                                                           {"Reciprocal", Reciprocal},
                                                           {"Sigmoid", Sigmoid},
                                                           {"Sqrt", SquareRoot},
                                                           {"Tanh", Tanh}});
  const auto found = std::ranges::find(kFunctions, standard_operator(id), &Entry::first);
  return found == kFunctions.end() ? Other : found->second;
}

std::optional<Ramp> CompoundMatcher::ramp(NodeId id) const {
  const std::string_view op = standard_operator(id);
  const NodeView node(model_, id, facts_);
  if (op == "Relu") return Ramp{.x = model_[id].inputs[0], .low = 0};
  if (op == "HardSigmoid") return Ramp{model_[id].inputs[0], node.real("alpha", 0.2F), node.real("beta", 0.5F), 0, 1};
  if (op == "Min" || op == "Max") return one_sided_ramp(node, op == "Min" ? &Ramp::high : &Ramp::low);
  return op == "Clip" ? clip_ramp(node) : std::nullopt;
}

std::optional<Summation> CompoundMatcher::summation(NodeId id) const {
  const std::string_view op = standard_operator(id);
  const bool pools = op == "GlobalAveragePool";
  if (!pools && op != "ReduceMean" && op != "ReduceSum" && op != "ReduceSumSquare") return std::nullopt;
  const NodeView node(model_, id, facts_);
  const int rank = node.rank(0).value_or(0);
  const IntegerList listed = integer_list(node, "axes", 1);
  std::optional<Ints> axes = listed.is_given ? listed.numbers() : Ints();
  if (rank == 0 || !axes || (axes->empty() && node.flag("noop_with_empty_axes"))) return std::nullopt;
  if (axes->empty()) axes = Ints(first_axes(rank).span().subspan(pools ? std::min(rank, 2) : 0));
  for (int64_t& axis : *axes) axis += axis < 0 ? rank : 0;
  std::ranges::sort(*axes);
  if (axes->empty() || axes->front() < 0 || axes->back() >= rank || std::ranges::adjacent_find(*axes) != axes->end())
    return std::nullopt;
  return Summation{*axes, pools || op == "ReduceMean", op == "ReduceSumSquare"};
}

std::optional<Normalization> CompoundMatcher::normalization(NodeId id) const {
  using enum Normalization::Kind;
  const std::string_view op = standard_operator(id);
  if (!op.ends_with("Normalization") || model_[id].inputs.size() < 2 || model_[id].outputs.size() != 1) return {};
  const NodeView node(model_, id, facts_);
  if (!node.rank(0) || node.integer("stash_type", 1) != 1 || node.input(1).dtype != node.input(0).dtype) return {};
  Normalization found{.epsilon = node.real("epsilon", 1e-5F),
                      .scale = model_[id].inputs[1],
                      .bias = node.has_input(2) ? model_[id].inputs[2] : ValueId()};
  if (op == "LayerNormalization" || op == "RMSNormalization") {
    const int64_t axis = node.integer("axis", -1);
    if (axis < -*node.rank(0) || axis >= *node.rank(0)) return {};
    found.kind = op == "LayerNormalization" ? Layer : RootMeanSquare;
    found.axis = static_cast<int>(axis < 0 ? axis + *node.rank(0) : axis);
  } else if (op == "GroupNormalization" && node.version() >= kGroupsScaleEachChannel) {
    found.kind = Group;
    found.groups = node.integer("num_groups", 1);
  } else if (op == "InstanceNormalization") {
    found.kind = Instance;
  } else {
    return {};
  }
  return found;
}

}  // namespace sw::onnx
