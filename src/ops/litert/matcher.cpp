#include "ops/matcher.h"

#include <algorithm>
#include <string>

#include "formats/litert/litert.h"
#include "graph/attributes.h"
#include "graph/quantization.h"
#include "ops/litert/decode.h"
#include "ops/litert/ops.h"
#include "support/hash_map.h"
#include "support/words.h"

namespace sw::litert {
namespace {

constexpr std::pair<std::string_view, Form> kForms[] = {
    {"RESHAPE", Form::Reshape},
    {"BROADCAST_TO", Form::Expand},
    {"FILL", Form::Fill},
    {"TILE", Form::Tile},
    {"CAST", Form::Cast},
    {"TRANSPOSE", Form::Transpose},
    {"SLICE STRIDED_SLICE", Form::Slice},
    {"PAD PADV2 MIRROR_PAD", Form::Pad},
    {"CONCATENATION", Form::Concat},
    {"SPLIT_V", Form::Split},
    {"ADD", Form::Add},
    {"SUB", Form::Sub},
    {"MUL", Form::Mul},
    {"DIV", Form::Div},
    {"SELECT_V2", Form::Where},
};

class LiteRtMatcher final : public Matcher {
 public:
  LiteRtMatcher(const Model& model, const CurrentFacts& facts) : Matcher(model, facts) {
    for (const auto& [ops, form] : kForms)
      for (const std::string_view op : words(ops)) forms_.emplace(op, form);
  }

  Form form(NodeId id) const override {
    const Node& node = model_[id];
    if (node.find(kNovelty)) return Form::Frame;
    const auto found = node.domain.empty() ? forms_.find(node.op) : forms_.end();
    if (found == forms_.end() || node.inputs.empty() || node.outputs.empty()) return Form::Other;
    return is_plain(model_, node) || only_moves(node, found->second) ? found->second : Form::Other;
  }

  std::optional<Ints> permutation(NodeId node) const override {
    std::optional<Ints> order = input(node, 1).constant_values();
    if (!order || !input(node, 0).ranked() || std::ssize(*order) != input(node, 0).rank()) return std::nullopt;
    for (int64_t& axis : *order) axis += axis < 0 ? std::ssize(*order) : 0;
    return order;
  }

  std::optional<std::vector<AxisSlice>> slices(NodeId id) const override {
    const Node& node = model_[id];
    const Tensor& x = input(id, 0);
    const std::vector<Expr>& begin = input(id, 1).values;
    const std::vector<Expr>& second = input(id, 2).values;
    const bool by_sizes = node.op == "SLICE";
    const std::optional<Ints> steps = by_sizes ? Ints(begin.size(), 1) : input(id, 3).constant_values();
    const auto option = [&](std::string_view name) { return attribute_or(node, name, int64_t{0}); };
    if (!x.ranked() || begin.empty() || std::ssize(begin) > x.rank() || second.size() != begin.size() || !steps ||
        steps->size() != begin.size() ||
        (option("ellipsis_mask") | option("new_axis_mask") | option("shrink_axis_mask") | option("offset")) != 0)
      return std::nullopt;

    std::vector<AxisSlice> found;
    for (int axis = 0; axis < std::ssize(begin); ++axis) {
      if ((*steps)[axis] < 0) return std::nullopt;
      const Expr end = by_sizes ? select(eq(second[axis], -1), x.size(axis), begin[axis] + second[axis]) : second[axis];
      const auto is_open = [&](std::string_view mask) { return ((option(mask) >> axis) & 1) != 0; };
      found.push_back(
          {axis, is_open("begin_mask") ? 0 : begin[axis], is_open("end_mask") ? x.size(axis) : end, (*steps)[axis]});
    }
    return found;
  }

  std::optional<Padding> padding(NodeId node) const override {
    const std::optional<Ints> pairs = input(node, 1).constant_values();
    if (!pairs || !input(node, 0).ranked() || std::ssize(*pairs) != 2 * input(node, 0).rank()) return std::nullopt;
    Padding padding{.with_zeros = model_[node].op == "PAD" && model_[node].inputs.size() == 2};
    for (size_t i = 0; i < pairs->size(); ++i) (i % 2 == 0 ? padding.before : padding.after).push_back((*pairs)[i]);
    return padding;
  }

  std::optional<Concatenation> concatenation(NodeId node) const override {
    const Tensor& result = facts_[model_[node].outputs[0]];
    const int64_t axis = attribute_or(model_[node], "axis", int64_t{0});
    if (!result.ranked()) return std::nullopt;
    return Concatenation{axis + (axis < 0 ? result.rank() : 0), model_[node].inputs.size()};
  }

  std::optional<size_t> indices_input(NodeId node) const override {
    return model_[node].op == "GATHER" || model_[node].op == "GATHER_ND" ? std::optional<size_t>(1) : std::nullopt;
  }

  std::optional<int64_t> picked_axis(NodeId id) const override {
    const Node& node = model_[id];
    const Ints stated = node.op == "GATHER"    ? Ints{attribute_or(node, "axis", int64_t{0})}
                        : node.op == "SPLIT_V" ? input(id, 2).constant_values().value_or(Ints())
                                               : Ints();
    if (stated.size() != 1 || !input(id, 0).ranked()) return std::nullopt;
    return stated[0] < 0 ? stated[0] + input(id, 0).rank() : stated[0];
  }

  std::optional<SlidingWindows> windows(NodeId id) const override {
    const Node& node = model_[id];
    const auto option = [&](const std::string& name, int64_t fallback = 0) {
      return attribute_or(node, name, fallback);
    };
    const bool is_pool = node.op == "MAX_POOL_2D" || node.op == "AVERAGE_POOL_2D";
    const bool is_convolution = node.op == "CONV_2D" || node.op == "DEPTHWISE_CONV_2D";
    const Ints filter = is_pool ? Ints{1, option("filter_height"), option("filter_width"), 1}
                                : input(id, 1).static_shape().value_or(Ints());
    if ((!is_pool && !is_convolution) || !node.domain.empty() || filter.size() != 4) return std::nullopt;
    SlidingWindows found{.pads_itself = option("padding") == 0};
    if (is_pool) found.pooling = node.op == "MAX_POOL_2D" ? Pooling::Max : Pooling::Average;
    for (const int axis : {1, 2}) {
      const char letter = axis == 1 ? 'h' : 'w';
      found.axes.push_back({axis, (filter[axis] - 1) * option(format("dilation_{}", letter), 1) + 1,
                            option(format("stride_{}", letter))});
    }
    return found;
  }

 private:
  /// Whether a node on quantized tensors hands its stored integers on, with their meaning.
  bool only_moves(const Node& node, Form form) const {
    if (node.find("activation") || !node.outputs[0]) return false;
    const auto keeps_meaning = [&](ValueId input) {
      return input && same_quantization(model_[input], model_[node.outputs[0]]);
    };
    switch (form) {
      case Form::Concat: return std::ranges::all_of(node.inputs, keeps_meaning);
      case Form::Reshape: return true;  // What it is matters more, and no pass joins values whose scales differ.
      case Form::Expand:
      case Form::Tile:
      case Form::Transpose:
      case Form::Slice:
      case Form::Pad: return keeps_meaning(node.inputs[0]);
      default: return false;
    }
  }

  const Tensor& input(NodeId node, size_t index) const {
    return facts_[index < model_[node].inputs.size() ? model_[node].inputs[index] : ValueId()];
  }

  HashMap<std::string_view, Form> forms_;
};

}  // namespace

std::unique_ptr<Matcher> make_matcher(const Model& model, const CurrentFacts& facts) {
  return std::make_unique<LiteRtMatcher>(model, facts);
}

}  // namespace sw::litert
