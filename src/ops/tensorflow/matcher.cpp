#include <algorithm>

#include "graph/attributes.h"
#include "graph/frames.h"
#include "ops/tensorflow/rewriting.h"
#include "ops/tensorflow/variables.h"
#include "support/words.h"

namespace sw {
namespace {

constexpr std::pair<std::string_view, Form> kForms[] = {
    {"Const", Form::Literal},
    {"Identity", Form::Identity},
    {"Reshape", Form::Reshape},
    {"BroadcastTo", Form::Expand},
    {"Fill", Form::Fill},
    {"Tile", Form::Tile},
    {"Cast", Form::Cast},
    {"Transpose", Form::Transpose},
    {"Slice StridedSlice", Form::Slice},
    {"Pad PadV2 MirrorPad", Form::Pad},
    {"ConcatV2", Form::Concat},
    {"Add AddV2", Form::Add},
    {"Sub", Form::Sub},
    {"Mul", Form::Mul},
    {"RealDiv", Form::Div},
    {"SelectV2", Form::Where},
    {"Assert", Form::Assert},
    {"Placeholder PlaceholderV2 PlaceholderWithDefault", Form::Frame},
};

class TensorFlowMatcher final : public Matcher {
 public:
  TensorFlowMatcher(const Model& model, const CurrentFacts& facts) : Matcher(model, facts) {
    for (const auto& [ops, form] : kForms)
      for (const std::string_view op : words(ops)) forms_.emplace(op, form);
  }

  Form form(NodeId id) const override {
    const Node& node = model_[id];
    switch (model_.dialect->role_of(node)) {
      case Role::None: break;
      case Role::Switch: return Form::Switch;
      case Role::Merge: return Form::Merge;
      default: return Form::Frame;
    }
    // When a reference is read matters, and a new node must be told its inputs' type.
    const auto pins = [&](ValueId input) {
      const NodeId source = model_[input].producer;  // None for the input of a function.
      return facts_[input].dtype == DType::Unknown || (source && tensorflow::gives_reference(model_[source]));
    };
    if (std::ranges::any_of(node.inputs.span(), pins)) return Form::Frame;
    const auto found = forms_.find(node.op);
    return found == forms_.end() ? Form::Other : found->second;
  }

  std::optional<Ints> permutation(NodeId node) const override {
    std::optional<Ints> order = input(node, 1).constant_values();
    if (!order || !input(node, 0).ranked() || std::ssize(*order) != input(node, 0).rank()) return std::nullopt;
    for (int64_t& axis : *order) axis += axis < 0 ? std::ssize(*order) : 0;
    return order;
  }

  std::optional<std::vector<AxisSlice>> slices(NodeId id) const override {
    const Node& node = model_[id];
    if (!input(id, 0).ranked() || !input(id, 1).has_values() || !input(id, 2).has_values()) return std::nullopt;
    const std::vector<Expr>& begin = input(id, 1).values;
    const std::vector<Expr>& second = input(id, 2).values;
    const bool by_sizes = node.op == "Slice";
    const std::optional<Ints> steps = by_sizes ? Ints(begin.size(), 1) : input(id, 3).constant_values();
    const auto mask = [&](std::string_view name) { return attribute_or(node, name, int64_t{0}); };
    if (!steps || (mask("ellipsis_mask") | mask("new_axis_mask") | mask("shrink_axis_mask")) != 0) return std::nullopt;

    std::vector<AxisSlice> found;
    for (int axis = 0; axis < std::ssize(begin); ++axis) {
      if ((*steps)[axis] < 0) return std::nullopt;
      const Expr whole = input(id, 0).size(axis);
      const Expr end = by_sizes ? select(eq(second[axis], -1), whole, begin[axis] + second[axis]) : second[axis];
      const auto is_open = [&](std::string_view name) { return ((mask(name) >> axis) & 1) != 0; };
      found.push_back(
          {axis, is_open("begin_mask") ? 0 : begin[axis], is_open("end_mask") ? whole : end, (*steps)[axis]});
    }
    return found;
  }

  std::optional<Padding> padding(NodeId node) const override {
    const std::optional<Ints> pairs = input(node, 1).constant_values();
    if (!pairs || !input(node, 0).ranked()) return std::nullopt;
    Padding padding{.with_zeros = model_[node].op == "Pad"};
    for (size_t i = 0; i < pairs->size(); ++i) (i % 2 == 0 ? padding.before : padding.after).push_back((*pairs)[i]);
    return padding;
  }

  std::optional<Concatenation> concatenation(NodeId node) const override {
    const size_t count = model_[node].inputs.size() - 1;
    const std::optional<Ints> axis = input(node, count).constant_values();
    const Tensor& result = facts_[model_[node].outputs[0]];
    if (!axis || axis->size() != 1 || !result.ranked()) return std::nullopt;
    return Concatenation{axis->front() + (axis->front() < 0 ? result.rank() : 0), count};
  }

 private:
  const Tensor& input(NodeId node, size_t index) const {
    return facts_[index < model_[node].inputs.size() ? model_[node].inputs[index] : ValueId()];
  }

  HashMap<std::string_view, Form> forms_;
};

}  // namespace

std::unique_ptr<Matcher> make_tensorflow_matcher(const Model& model, const CurrentFacts& facts) {
  return std::make_unique<TensorFlowMatcher>(model, facts);
}

}  // namespace sw
