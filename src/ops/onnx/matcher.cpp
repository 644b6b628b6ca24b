#include "ops/onnx/matcher.h"

#include <algorithm>
#include <cmath>

#include "graph/attributes.h"
#include "graph/axes.h"
#include "ops/onnx/compound_matcher.h"
#include "ops/onnx/decoding.h"
#include "ops/onnx/is_operator.h"
#include "ops/onnx/meanings.h"
#include "ops/onnx/sought_forms.h"
#include "support/hash_map.h"

namespace sw {
namespace {

const HashMap<std::string_view, Form>& forms() {
  static const HashMap<std::string_view, Form> table{
      {"Add", Form::Add},
      {"Cast", Form::Cast},
      {"CastLike", Form::Cast},
      {"Concat", Form::Concat},
      {"ConcatFromSequence", Form::SequenceConcat},
      {"Constant", Form::Literal},
      {"ConstantOfShape", Form::Fill},
      {"Div", Form::Div},
      {"Dropout", Form::Inert},
      {"Expand", Form::Expand},
      {"Identity", Form::Identity},
      {"MatMul", Form::MatMul},
      {"Mul", Form::Mul},
      {"Pad", Form::Pad},
      {"Reshape", Form::Reshape},
      {"SequenceAt", Form::SequenceAt},
      {"SequenceConstruct", Form::SequenceOf},
      {"SequenceEmpty", Form::SequenceOf},
      {"SequenceErase", Form::SequenceErase},
      {"SequenceInsert", Form::SequenceInsert},
      {"Slice", Form::Slice},
      {"Split", Form::Split},
      {"SplitToSequence", Form::SequenceSplit},
      {"Sub", Form::Sub},
      {"Tile", Form::Tile},
      {"Transpose", Form::Transpose},
      {"Where", Form::Where},
  };
  return table;
}

bool is_among(std::string_view op, std::initializer_list<std::string_view> ops) {
  return std::ranges::find(ops, op) != ops.end();
}

ValueId input(const Node& node, size_t index) { return index < node.inputs.size() ? node.inputs[index] : ValueId(); }

int64_t integer(const Node& node, std::string_view name, int64_t fallback) {
  return attribute_or(node, name, fallback);
}

std::optional<int64_t> normalized(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) return std::nullopt;
  return axis < 0 ? axis + rank : axis;
}

class OnnxMatcher final : public onnx::CompoundMatcher {
 public:
  using CompoundMatcher::CompoundMatcher;

  Form form(NodeId id) const override {
    const Node& node = model_[id];
    const auto found = forms().find(node.op);
    if (!node.domain.empty() || found == forms().end()) return Form::Other;
    // Before version 7, broadcasting and several operators' inputs were different.
    if (version_ < 7 && !is_among(node.op, {"Constant", "Identity"})) return Form::Other;
    if (node.op == "Dropout" && input(node, 2) && operand(node, 2).constant_values() != Ints{0}) return Form::Other;
    return found->second;
  }

  Meaning meaning(NodeId id) const override { return onnx::meaning_of(model_, id); }

  Zero zero(NodeId id) const override {
    return integer(model_[id], "allowzero", 0) != 0 ? Zero::IsSize : Zero::CopiesSize;
  }

  std::optional<Ints> permutation(NodeId id) const override { return onnx::decode_permutation({model_, id, facts_}); }

  std::optional<std::vector<AxisSlice>> slices(NodeId id) const override {
    return onnx::decode_slices({model_, id, facts_});
  }

  std::optional<Padding> padding(NodeId id) const override {
    const Node& node = model_[id];
    if (!operand(node, 0).ranked()) return std::nullopt;
    const size_t rank = operand(node, 0).sizes().size();
    const std::optional<Ints> pads =
        version_ < 11 ? integers_attribute(node, "pads") : operand(node, 1).constant_values();
    const std::optional<Ints> axes = numbers(node, 3, first_axes(rank));
    if (!pads || !axes || pads->size() != 2 * axes->size()) return std::nullopt;

    Padding result{Ints(rank, 0), Ints(rank, 0), pads_with_zeros(node)};
    for (size_t i = 0; i < axes->size(); ++i) {
      const std::optional<int64_t> axis = normalized((*axes)[i], static_cast<int>(rank));
      if (!axis) return std::nullopt;
      result.before[*axis] = (*pads)[i];
      result.after[*axis] = (*pads)[axes->size() + i];
    }
    return result;
  }

  std::optional<Concatenation> concatenation(NodeId id) const override {
    const Node& node = model_[id];
    const std::optional<int64_t> axis = axis_of(operand(node, 0), integer(node, "axis", 0));
    return axis ? std::optional(Concatenation{*axis, node.inputs.size()}) : std::nullopt;
  }

  std::optional<SequenceAxis> sequence_axis(NodeId id) const override {
    const Node& node = model_[id];
    const bool splits = node.op == "SplitToSequence";
    const bool in_items = splits ? integer(node, "keepdims", 1) != 0 : integer(node, "new_axis", 0) == 0;
    // With `split` and no `keepdims`, the runtime and the specification disagree.
    if (splits && !in_items && input(node, 1)) return std::nullopt;
    const std::optional<int64_t> axis =
        axis_of(splits ? operand(node, 0) : facts_[node.outputs[0]], integer(node, "axis", 0));
    return axis ? std::optional(SequenceAxis{*axis, in_items}) : std::nullopt;
  }

  GraphId branch(NodeId id, int index) const override {
    const Node& node = model_[id];
    if (!node.domain.empty() || node.op != "If") return {};
    return attribute_or(node, index == 0 ? "then_branch" : "else_branch", GraphId());
  }

  std::optional<Linear> linear(NodeId id) const override {
    const Node& node = model_[id];
    if (!node.domain.empty() || version_ < 7) return std::nullopt;
    Linear result{.weights = input(node, 1), .bias = input(node, 2)};
    if (node.op == "Conv") {
      const auto mode = attribute_or<std::string_view>(node, "auto_pad", "NOTSET");
      result.takes_pads = mode == "NOTSET" || (mode == "VALID" && !node.find("pads"));
    } else if (node.op == "ConvTranspose") {
      result.weight_axis = 1;
      result.groups = integer(node, "group", 1);
    } else if (node.op == "Gemm" && attribute_or(node, "beta", 1.0F) == 1.0F) {
      // Axes of a batch may come before those of the matrices.
      const Tensor& weights = operand(node, 1);
      const Tensor& product = facts_[node.outputs[0]];
      if (!weights.ranked() || !product.ranked() || weights.rank() < 2) return std::nullopt;
      result.channel_axis = product.rank() - 1;
      result.weight_axis = weights.rank() - (integer(node, "transB", 0) != 0 ? 2 : 1);
    } else {
      return std::nullopt;
    }
    return result;
  }

  std::optional<ChannelAffine> channel_affine(NodeId id) const override {
    const Node& node = model_[id];
    if (!node.domain.empty() || node.op != "BatchNormalization" || version_ < 7 || node.outputs.size() != 1 ||
        integer(node, "training_mode", 0) != 0 || integer(node, "spatial", 1) == 0)
      return std::nullopt;
    const auto scale = reals(node, 1);
    const auto bias = reals(node, 2);
    const auto mean = reals(node, 3);
    const auto variance = reals(node, 4);
    for (const auto* list : {&scale, &bias, &mean, &variance})
      if (!*list || (*list)->size() != scale->size()) return std::nullopt;

    const double epsilon = attribute_or(node, "epsilon", 1e-5F);
    ChannelAffine result;
    for (size_t c = 0; c < scale->size(); ++c) {
      result.scale.push_back((*scale)[c] / std::sqrt((*variance)[c] + epsilon));
      result.shift.push_back((*bias)[c] - (*mean)[c] * result.scale.back());
    }
    return result;
  }

  std::optional<size_t> sizes_input(NodeId id) const override {
    const Node& node = model_[id];
    const bool has_sizes = onnx::is_operator(node, "Resize") && input(node, 3) && !node.find("axes") &&
                           attribute_or<std::string_view>(node, "keep_aspect_ratio_policy", "stretch") == "stretch";
    return has_sizes ? std::optional<size_t>(3) : std::nullopt;
  }

  std::optional<size_t> steps_input(NodeId id) const override {
    const std::string_view op = model_[id].op;
    if (is_among(op, {"RNN", "GRU", "LSTM", "DynamicQuantizeLSTM"})) return 4;
    if (op == "ReverseSequence") return 1;
    return op == "Loop" ? std::optional<size_t>(0) : std::nullopt;
  }

  std::optional<SlidingWindows> windows(NodeId id) const override {
    const Node& node = model_[id];
    const bool convolves = is_among(node.op, {"Conv", "ConvInteger", "FusedConv", "QLinearConv"});
    if (!convolves && !is_among(node.op, {"AveragePool", "LpPool", "MaxPool", "QLinearAveragePool"})) return {};
    std::optional<Ints> kernel = integers_attribute(node, "kernel_shape");
    const std::optional<Ints> filter = operand(node, node.op == "QLinearConv" ? 3 : 1).static_shape();
    if (!kernel && convolves && filter && filter->size() > 2) kernel = Ints(filter->span().subspan(2));
    if (!kernel) return std::nullopt;
    const size_t count = kernel->size();
    const Ints strides = integers_attribute(node, "strides").value_or(Ints(count, 1));
    const Ints dilations = integers_attribute(node, "dilations").value_or(Ints(count, 1));
    const Ints pads = integers_attribute(node, "pads").value_or(Ints(2 * count, 0));
    if (strides.size() != count || dilations.size() != count || pads.size() != 2 * count) return std::nullopt;

    SlidingWindows result{.pads_itself = attribute_or<std::string_view>(node, "auto_pad", "").starts_with("SAME")};
    if (node.outputs.size() == 1 && dilations == Ints(count, 1) && is_among(node.op, {"AveragePool", "MaxPool"}))
      result.pooling = node.op == "MaxPool" ? Pooling::Max : Pooling::Average;
    const int first = integer(node, "channels_last", 0) != 0 ? 1 : 2;
    for (size_t i = 0; i < count; ++i) {
      const int64_t extent = ((Expr((*kernel)[i]) - 1) * dilations[i] + 1).offset();
      result.axes.push_back({first + static_cast<int>(i), extent, strides[i], pads[i], pads[count + i]});
    }
    return result;
  }

  std::optional<size_t> indices_input(NodeId id) const override {
    const bool indexes =
        is_among(model_[id].op, {"Gather", "GatherElements", "GatherND", "Scatter", "ScatterElements", "ScatterND"});
    return indexes ? std::optional<size_t>(1) : std::nullopt;
  }

  std::optional<int64_t> picked_axis(NodeId id) const override {
    const Node& node = model_[id];
    if (!node.domain.empty() || !is_among(node.op, {"Gather", "Split"})) return std::nullopt;
    return axis_of(operand(node, 0), integer(node, "axis", 0));
  }

  std::optional<double> fill_value(NodeId id) const override {
    const Constant* const* value = find_attribute<const Constant*>(model_[id], "value");
    return value ? only_number(Tensor::of(**value)) : 0;
  }

  SmallVector<size_t> zero_by_default(NodeId id) const override {
    constexpr size_t kHiddenState = 5;
    const Node& node = model_[id];
    if (!node.domain.empty() || !is_among(node.op, {"RNN", "GRU", "LSTM"})) return {};
    return {kHiddenState, kHiddenState + 1};
  }

  std::vector<NodeId> sought_form(NodeId id) const override { return onnx::sought_form(model_, facts_, id); }

 private:
  const Tensor& operand(const Node& node, size_t index) const { return facts_[input(node, index)]; }

  static std::optional<int64_t> axis_of(const Tensor& tensor, int64_t axis) {
    return tensor.ranked() ? normalized(axis, tensor.rank()) : std::nullopt;
  }

  std::optional<Ints> numbers(const Node& node, size_t index, const Ints& if_omitted) const {
    return input(node, index) ? operand(node, index).constant_values() : if_omitted;
  }

  std::optional<std::vector<double>> reals(const Node& node, size_t index) const {
    const Constant* constant = operand(node, index).constant;
    return constant ? constant->reals() : std::nullopt;
  }

  bool pads_with_zeros(const Node& node) const {
    if (attribute_or<std::string_view>(node, "mode", "constant") != "constant") return false;
    if (version_ < 11) return attribute_or(node, "value", 0.0F) == 0.0F;
    return !input(node, 2) || reals(node, 2) == std::vector{0.0} || operand(node, 2).constant_values() == Ints{0};
  }

  int64_t version_ = model_.opset();
};

}  // namespace

std::optional<Ints> onnx::decode_permutation(const NodeView& node) {
  if (!node.rank(0)) return std::nullopt;
  const Ints all = first_axes(*node.rank(0));
  const Ints order = node.integers("perm").value_or(Ints(all.rbegin(), all.rend()));
  return std::ranges::is_permutation(order, all) ? std::optional(order) : std::nullopt;
}

std::optional<std::vector<AxisSlice>> onnx::decode_slices(const NodeView& node) {
  const std::optional<Exprs> starts = integer_list(node, "starts", 1).elements;
  const std::optional<Exprs> ends = integer_list(node, "ends", 2).elements;
  if (!starts || !ends || !node.rank(0)) return std::nullopt;
  const size_t count = starts->size();
  const IntegerList named = integer_list(node, "axes", 3);
  const std::optional<Ints> sliced = named.is_given ? named.numbers() : first_axes(count);
  const std::optional<Ints> steps = node.has_input(4) ? node.input(4).constant_values() : Ints(count, 1);
  if (!sliced || !steps || ends->size() != count || sliced->size() != count || steps->size() != count)
    return std::nullopt;

  std::vector<AxisSlice> result;
  for (size_t i = 0; i < count; ++i) {
    const std::optional<int64_t> axis = normalized((*sliced)[i], *node.rank(0));
    if (!axis) return std::nullopt;
    result.push_back({*axis, (*starts)[i], (*ends)[i], (*steps)[i]});
  }
  return result;
}

std::unique_ptr<Matcher> make_onnx_matcher(const Model& model, const CurrentFacts& facts) {
  return std::make_unique<OnnxMatcher>(model, facts);
}

}  // namespace sw
