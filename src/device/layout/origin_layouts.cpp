#include "device/layout/origin_layouts.h"

#include <algorithm>
#include <array>
#include <initializer_list>

#include "graph/attributes.h"
#include "support/disjoint_sets.h"

namespace sw {
namespace {

enum class LayoutRole : uint8_t {
  None,
  Image,      ///< Channels first in ONNX, and as `data_format` says in TensorFlow.
  LastImage,  ///< Channels last in any case.
  Filter,     ///< `NCHW` in ONNX and `HWCN` in TensorFlow. A transposed convolution's is that of the forward one.
  LastFilter,
};

/// The roles of an operator's first inputs, and that of its first output.
struct Roles {
  std::array<LayoutRole, 4> inputs;
  LayoutRole output = LayoutRole::Image;
};

using RoleTable = HashMap<std::string_view, Roles>;

void add(RoleTable& table, Roles roles, std::initializer_list<std::string_view> operators) {
  for (const std::string_view op : operators) table.emplace(op, roles);
}

RoleTable onnx_roles() {
  using enum LayoutRole;
  RoleTable table;
  add(table, {{Image, Filter}}, {"Conv", "ConvTranspose", "ConvInteger", "FusedConv"});
  add(table, {{Image, None, None, Filter}}, {"QLinearConv"});
  add(table, {{Image, Filter, Image}}, {"DeformConv"});
  add(table, {{LastImage, LastFilter}, LastImage}, {"NhwcConv", "NhwcFusedConv"});
  add(table, {{LastImage}, LastImage}, {"NhwcMaxPool"});
  add(table, {{Image}},
      {"MaxPool",
       "AveragePool",
       "LpPool",
       "GlobalMaxPool",
       "GlobalAveragePool",
       "GlobalLpPool",
       "MaxUnpool",
       "QLinearAveragePool",
       "QLinearGlobalAveragePool",
       "MaxRoiPool",
       "RoiAlign",
       "GridSample",
       "BatchNormalization",
       "InstanceNormalization",
       "GroupNormalization",
       "LRN",
       "DepthToSpace",
       "SpaceToDepth",
       "ImageScaler",
       "Crop"});
  return table;
}

RoleTable tensorflow_roles() {
  using enum LayoutRole;
  RoleTable table;
  add(table, {{Image, Filter}}, {"Conv2D", "Conv3D", "DepthwiseConv2dNative", "_FusedConv2D"});
  add(table, {{None, Filter, Image}},
      {"Conv2DBackpropInput", "Conv3DBackpropInputV2", "DepthwiseConv2dNativeBackpropInput"});
  add(table, {{Image}},
      {"MaxPool", "MaxPoolV2", "MaxPool3D", "MaxPoolWithArgmax", "AvgPool", "AvgPool3D", "FusedBatchNorm",
       "FusedBatchNormV2", "FusedBatchNormV3", "BiasAdd", "LRN", "DepthToSpace", "SpaceToDepth", "Dilation2D",
       "ResizeBilinear", "ResizeBicubic", "ResizeArea", "ResizeNearestNeighbor", "CropAndResize"});
  return table;
}

/// Besides elementwise operators: those whose results have the axes of their data, wherever the rank is the same.
bool keeps_axes(std::string_view op) {
  static const HashSet<std::string_view> kOperators{
      // ONNX
      "Concat", "Split", "Slice", "Pad", "Resize", "Upsample", "Tile", "Expand", "Softmax", "LogSoftmax", "Dropout",
      "LayerNormalization", "LpNormalization", "QuantizeLinear", "DequantizeLinear", "DynamicQuantizeLinear",
      "ReduceMean", "ReduceSum", "ReduceMax", "ReduceMin", "ReduceL2", "Identity",
      // TensorFlow
      "ConcatV2", "SplitV", "StridedSlice", "PadV2", "MirrorPad", "Mean", "Sum", "Max", "Min", "ReverseV2",
      "SpaceToBatchND", "BatchToSpaceND", "Enter", "Exit", "Switch", "Merge", "NextIteration"};
  return kOperators.contains(op);
}

LayoutRole role_at(const Model& model, const Node& node, Side side, int port) {
  static const RoleTable kOnnx = onnx_roles();
  static const RoleTable kTensorFlow = tensorflow_roles();
  if (!node.domain.empty() && node.domain != "com.microsoft") return LayoutRole::None;
  const RoleTable& table = !model.dialect->channels_last ? kOnnx : kTensorFlow;
  const auto found = table.find(node.op);
  if (found == table.end()) return LayoutRole::None;
  if (side == Side::Output) return port == 0 ? found->second.output : LayoutRole::None;
  return port < found->second.inputs.size() ? found->second.inputs[port] : LayoutRole::None;
}

bool has_channels_last(const Model& model, const Node& node) {
  if (!model.dialect->channels_last) return attribute_or<int64_t>(node, "channels_last", 0) != 0;
  return !attribute_or<std::string_view>(node, "data_format", "NHWC").starts_with("NC");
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

std::optional<Ints> transposed_order(const DeviceGraph& work, const Node& node) {
  const std::optional<int> rank = rank_of(work, node.inputs.front());
  if (!rank || rank != rank_of(work, node.outputs.front())) return std::nullopt;
  Ints reversed;
  for (int axis = *rank; axis-- > 0;) reversed.push_back(axis);
  const Ints stated = integers_attribute(node, "perm").value_or(reversed);
  const std::optional<Ints> order =
      node.inputs.size() > 1 && node.inputs[1] ? work.facts()[node.inputs[1]].constant_values() : stated;
  return order && std::ranges::is_permutation(*order, reversed) ? order : std::nullopt;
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
    if (node.op == "Transpose") {
      if (auto order = transposed_order(work_, node))
        transpositions_.push_back({node.inputs[0], node.outputs[0], *order});
      return;
    }
    const std::optional<int> rank = rank_of(work_, node.outputs.front());
    if (!rank || !(work_.has(id, Trait::Elementwise) || keeps_axes(node.op))) return;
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
  const Model& model = work.model();
  const Node& node = model[id];
  const LayoutRole role = role_at(model, node, side, port);
  if (role == LayoutRole::None) return {};
  const std::optional<int> rank = rank_of(work, side == Side::Input ? node.inputs[port] : node.outputs[port]);
  // A dense layer's BiasAdd has a `data_format` too, and says nothing of images by it.
  const int least_rank = node.op == "BiasAdd" ? 4 : 2;
  if (!rank || *rank < least_rank || *rank > AxisLetters::kMaxAxes) return {};

  const std::string_view space = std::string_view("DHW").substr(AxisLetters::kMaxAxes - *rank);
  if (role == LayoutRole::Filter && model.dialect->filters_end_in_channels) return AxisLetters(format("{}CN", space));
  const bool is_last = role == LayoutRole::Image ? has_channels_last(model, node) : role != LayoutRole::Filter;
  return AxisLetters(is_last ? format("N{}C", space) : format("NC{}", space));
}

int32_t filter_groups(const DeviceGraph& work, NodeId id, int port) {
  const Node& node = work.model()[id];
  const LayoutRole role = role_at(work.model(), node, Side::Input, port);
  if (role != LayoutRole::Filter && role != LayoutRole::LastFilter) return 1;
  int64_t groups = attribute_or<int64_t>(node, "group", 1);
  // TensorFlow has no attribute: a filter with fewer channels than the image is grouped.
  if (work.model().dialect->filters_end_in_channels &&
      role_at(work.model(), node, Side::Input, 0) == LayoutRole::Image) {
    const auto channels = [&](int input) {
      const std::optional<int> axis = fixed_origin(work, id, Side::Input, input).find('C');
      return axis ? work.facts()[node.inputs[input]].size(*axis).constant().value_or(0) : 0;
    };
    if (channels(port) > 0) groups = channels(0) / channels(port);
  }
  return static_cast<int32_t>(std::clamp<int64_t>(groups, 1, INT32_MAX));
}

OriginLayouts origin_layouts(const DeviceGraph& work, OriginLayouts stated) {
  return Spreader(work, std::move(stated)).run();
}

}  // namespace sw
