#include "ops/onnx/builder.h"

#include <algorithm>
#include <array>

#include "graph/attributes.h"
#include "ops/onnx/decoding.h"
#include "ops/onnx/schemas/checker.h"

namespace sw {
namespace {

/// The opset from which operands broadcast without being told to.
constexpr int64_t kImplicitBroadcast = 7;

Attribute list(std::string_view name, const Ints& values) {
  return {.name = name, .value = std::vector<int64_t>(values.begin(), values.end())};
}

Attribute number(std::string_view name, int64_t value) { return {.name = name, .value = value}; }

Attribute real(std::string_view name, double value) { return {.name = name, .value = static_cast<float>(value)}; }

std::vector<Attribute> blocks(int64_t size, BlockOrder order) {
  std::vector<Attribute> attributes{number("blocksize", size)};
  if (order == BlockOrder::ChannelFirst) attributes.push_back({.name = "mode", .value = std::string_view("CRD")});
  return attributes;
}

std::vector<Attribute> branches(GraphId if_true, GraphId if_false) {
  return {{.name = "then_branch", .value = if_true}, {.name = "else_branch", .value = if_false}};
}

/// Declines any node that does not fit its schema at the model's opset. So the methods test the opset only where it
/// changes how a node is spelt, or what it means.
class OnnxBuilder final : public Builder {
 public:
  using Builder::Builder;

  ValueId literal(const Constant& constant) override {
    const ValueId value = rewriter_.intern(constant, format("{}/constant", stem()));
    return holding(value, model_[value].initializer);
  }

  ValueId literal_node(const Constant& constant) override {
    // Until version 9 a Constant could only hold floats.
    if (version_ < 9) return identity(literal(constant));
    const Constant* kept = model_.storage.keep(constant);
    const ValueId value = make("Constant", {}, {{.name = "value", .value = kept}}, constant.dtype);
    return value ? holding(value, kept) : value;
  }

  ValueId identity(ValueId x) override { return add("Identity", {x}, {}, facts_[x].dtype); }

  bool can_copy(ValueId x) override { return passes_on("Identity", facts_[x], {}, facts_[x]); }

  Zero usual_zero() const override { return Zero::CopiesSize; }

  ValueId reshape(ValueId x, ValueId target, Zero zero) override {
    if (zero == Zero::IsSize) return like(x, "Reshape", {x, target}, {number("allowzero", 1)});
    return like(x, "Reshape", {x, target});
  }

  ValueId squeeze(ValueId x, const Ints& axes) override { return with_axes("Squeeze", x, axes); }
  ValueId unsqueeze(ValueId x, const Ints& axes) override { return with_axes("Unsqueeze", x, axes); }

  ValueId transpose(ValueId x, const Ints& permutation) override {
    return like(x, "Transpose", {x}, {list("perm", permutation)});
  }

  ValueId expand(ValueId x, ValueId shape) override { return like(x, "Expand", {x, shape}); }

  ValueId tile(ValueId x, const Ints& repeats) override { return like(x, "Tile", {x, integers(repeats)}); }

  ValueId cast(ValueId x, DType dtype) override {
    return make("Cast", {x}, {number("to", static_cast<int64_t>(dtype))}, dtype);
  }

  ValueId slice(ValueId x, std::span<const AxisSlice> slices) override {
    Ints starts;
    Ints ends;
    Ints axes;
    Ints steps;
    for (const AxisSlice& slice : slices) {
      starts.push_back(slice.start.constant().value());
      ends.push_back(slice.end.constant().value());
      axes.push_back(slice.axis);
      steps.push_back(slice.step);
    }
    const bool strided = std::ranges::any_of(steps, [](int64_t step) { return step != 1; });
    if (version_ < 10)
      return strided ? ValueId()
                     : like(x, "Slice", {x}, {list("starts", starts), list("ends", ends), list("axes", axes)});
    SmallVector<ValueId> inputs{x, integers(starts), integers(ends), integers(axes)};
    if (strided) inputs.push_back(integers(steps));
    return like(x, "Slice", inputs);
  }

  ValueId slice_between(ValueId x, ValueId starts, ValueId ends, const Ints& axes, const Ints& steps) override {
    return starts && ends ? like(x, "Slice", {x, starts, ends, integers(axes), integers(steps)}) : ValueId();
  }

  bool set_padding(NodeId node, ValueId before, ValueId after) override {
    constexpr size_t kAxes = 3;
    const ValueId pads = version_ >= 11 && before && after ? concat(std::array{before, after}, 0) : ValueId();
    if (!pads) return false;
    rewriter_.set_input(node, 1, pads);
    if (model_[node].inputs.size() > kAxes) rewriter_.set_input(node, kAxes, {});
    return true;
  }

  ValueId pad(ValueId x, const Padding& padding) override {
    Ints pads = padding.before;
    pads.append(padding.after);
    return version_ < 11 ? like(x, "Pad", {x}, {list("pads", pads)}) : like(x, "Pad", {x, integers(pads)});
  }

  ValueId pad_by(ValueId x, ValueId amounts, PadWith with) override {
    if (with == PadWith::Zeros) return like(x, "Pad", {x, amounts});
    const std::string_view mode = with == PadWith::Edge ? "edge" : "reflect";
    return like(x, "Pad", {x, amounts}, {{.name = "mode", .value = mode}});
  }

  ValueId concat(std::span<const ValueId> parts, int64_t axis) override {
    return like(parts[0], "Concat", SmallVector<ValueId>(parts), {number("axis", axis)});
  }

  std::vector<ValueId> split(ValueId x, int64_t axis, ValueId sizes, size_t count) override {
    SmallVector<ValueId> inputs{x};
    std::vector<Attribute> attributes{number("axis", axis)};
    if (version_ >= 13 && facts_[sizes].dtype == DType::Int64)
      inputs.push_back(sizes);
    else if (const std::optional<Ints> known = facts_[sizes].constant_values(); known && version_ < 13)
      attributes.push_back(list("split", *known));
    else
      return {};
    if (!is_acceptable(fit_of("Split", inputs, attributes, facts_[x]))) return {};
    return outputs_of(add_node("Split", inputs, std::move(attributes), facts_[x].dtype, count));
  }

  ValueId sequence(std::span<const ValueId> items) override {
    return make("SequenceConstruct", SmallVector<ValueId>(items), {}, DType::Unknown);
  }

  ValueId shape(ValueId x) override { return make("Shape", {x}, {}, DType::Int64); }

  ValueId shape_part(ValueId x, int first, int last) override {
    return make("Shape", {x}, {number("start", first), number("end", last)}, DType::Int64);
  }

  ValueId gather(ValueId x, ValueId indices) override { return like(x, "Gather", {x, indices}); }

  ValueId gather_along(ValueId x, ValueId indices, int64_t axis) override {
    return like(x, "Gather", {x, indices}, {number("axis", axis)});
  }

  ValueId range(ValueId count) override {
    const auto scalar = [&](int64_t n) { return literal(Constant::of_integers(DType::Int64, {}, std::span(&n, 1))); };
    return make("Range", {scalar(0), count, scalar(1)}, {}, DType::Int64);
  }

  ValueId sine(ValueId x) override { return like(x, "Sin", {x}); }
  ValueId cosine(ValueId x) override { return like(x, "Cos", {x}); }

  ValueId pool_whole(ValueId x, Pooling pooling, const Ints& axes) override {
    const std::string_view op = pooling == Pooling::Max ? "ReduceMax" : "ReduceMean";
    return version_ < 18 ? like(x, op, {x}, {list("axes", axes)}) : like(x, op, {x, integers(axes)});
  }

  ValueId compute(SizeOp op, ValueId a, ValueId b) override {
    if (version_ < kImplicitBroadcast) return {};
    const bool compares = op == SizeOp::Equal || op == SizeOp::Less;
    return make(onnx_operator(op), {a, b}, {}, compares ? DType::Bool : facts_[a].dtype);
  }

  ValueId where(ValueId condition, ValueId if_true, ValueId if_false) override {
    return like(if_true, "Where", {condition, if_true, if_false});
  }

  bool branch_can_give(const Tensor& result) override {
    return passes_on("If", Tensor::unranked(DType::Bool), branches(GraphId(), GraphId()), result);
  }

  std::vector<ValueId> branch(ValueId condition, GraphId if_true, GraphId if_false) override {
    return outputs_of(add_node("If", std::span(&condition, 1), branches(if_true, if_false), DType::Unknown,
                               model_[if_true].outputs.size()));
  }

  ValueId gemm(ValueId a, ValueId b, ValueId bias) override {
    const DType dtype = facts_[a].dtype;
    const bool is_supported = dtype == DType::Float32 || dtype == DType::Float64 || dtype == DType::Float16;
    return version_ >= kImplicitBroadcast && is_supported ? like(a, "Gemm", {a, b, bias}) : ValueId();
  }

  void set_weights(NodeId node, ValueId weights, ValueId bias) override {
    rewriter_.set_input(node, 1, weights);
    if (bias) rewriter_.set_input(node, 2, bias);
  }

  void add_pads(NodeId node, const Padding& padding) override {
    const size_t spatial = padding.before.size() - 2;
    Ints pads = integers_attribute(model_[node], "pads").value_or(Ints());
    pads.resize(2 * spatial);
    for (size_t i = 0; i < spatial; ++i) {
      pads[i] += padding.before[i + 2];
      pads[spatial + i] += padding.after[i + 2];
    }
    rewriter_.remove_attribute(node, "auto_pad");
    rewriter_.set_attribute(node, "pads", list("pads", pads).value);
  }

  void omit_input(NodeId node, size_t index) override {
    rewriter_.set_input(node, index, {});
    while (!model_[node].inputs.back()) model_[node].inputs.pop_back();
  }

  ValueId activate(ValueId x, Activation activation, double slope) override {
    switch (activation) {
      case Activation::Gelu: return like(x, "Gelu", {x});
      case Activation::TanhGelu:
        return like(x, "Gelu", {x}, {{.name = "approximate", .value = std::string_view("tanh")}});
      case Activation::HardSwish: return like(x, "HardSwish", {x});
      case Activation::Swish: return like(x, "Swish", {x}, {real("alpha", slope)});
    }
    return {};
  }

  ValueId normalize(ValueId x, const Normalization& norm) override {
    // Before this, LayerNormalization is an operator of ONNX Runtime's own.
    constexpr int64_t kStandardLayers = 17;
    SmallVector<ValueId> inputs{x, norm.scale};
    if (norm.bias) inputs.push_back(norm.bias);
    const Attribute epsilon = real("epsilon", norm.epsilon);
    // Optimizers know the last axis as -1.
    const bool is_last = facts_[x].ranked() && norm.axis == facts_[x].rank() - 1;
    const Attribute axis = number("axis", is_last ? -1 : norm.axis);
    switch (norm.kind) {
      using enum Normalization::Kind;
      case Layer:
        return version_ < kStandardLayers ? ValueId() : like(x, "LayerNormalization", inputs, {axis, epsilon});
      case RootMeanSquare: return like(x, "RMSNormalization", inputs, {axis, epsilon});
      case Instance: return like(x, "InstanceNormalization", inputs, {epsilon});
      case Group:
        if (version_ < onnx::kGroupsScaleEachChannel) return {};
        return like(x, "GroupNormalization", inputs, {number("num_groups", norm.groups), epsilon});
    }
    return {};
  }

  bool can_rotate() const override { return version_ >= 23; }

  ValueId rotate(ValueId x, const Rotation& rotation) override {
    std::vector<Attribute> attributes{number("interleaved", rotation.is_interleaved ? 1 : 0)};
    if (rotation.heads > 0) attributes.push_back(number("num_heads", rotation.heads));
    return like(x, "RotaryEmbedding", {x, rotation.cosines, rotation.sines}, std::move(attributes));
  }

  ValueId depth_to_space(ValueId x, int64_t block, BlockOrder order) override {
    return like(x, "DepthToSpace", {x}, blocks(block, order));
  }

  ValueId space_to_depth(ValueId x, int64_t block, BlockOrder order) override {
    return like(x, "SpaceToDepth", {x}, blocks(block, order));
  }

 private:
  std::string_view output_name(std::string_view node_name, size_t port) override {
    return rewriter_.unique_name(format("{}_output_{}", node_name, port));
  }

  Fit fit_of(std::string_view op, std::span<const ValueId> inputs, std::span<const Attribute> attributes,
             const Tensor& result) {
    SmallVector<const Tensor*> operands;
    for (const ValueId input : inputs) operands.push_back(input ? &facts_[input] : nullptr);
    return schemas_->check({{}, op, version_, attributes, operands, std::array{&result}}).fit;
  }

  /// A model that needs another device already may get more nodes that do.
  bool is_acceptable(Fit fit) {
    if (fit != Fit::NoKernel) return fit != Fit::Breaks;
    if (!needs_other_device_) needs_other_device_ = has_flawed_node(*schemas_, model_, facts_);
    return *needs_other_device_;
  }

  /// For the operators that take containers. One of unknown items may hold maps, which they do not take.
  bool passes_on(std::string_view op, const Tensor& input, std::span<const Attribute> attributes,
                 const Tensor& result) {
    const Fit fit = schemas_->check({{}, op, version_, attributes, std::array{&input}, std::array{&result}}).fit;
    return result.contents ? fit == Fit::Fits : is_acceptable(fit);
  }

  ValueId make(std::string_view op, const SmallVector<ValueId>& inputs, std::vector<Attribute> attributes,
               DType dtype) {
    if (!is_acceptable(fit_of(op, inputs, attributes, Tensor::unranked(dtype)))) return {};
    return add(op, inputs, std::move(attributes), dtype);
  }

  /// A node whose result has the type of `x`.
  ValueId like(ValueId x, std::string_view op, const SmallVector<ValueId>& inputs,
               std::vector<Attribute> attributes = {}) {
    return make(op, inputs, std::move(attributes), facts_[x].dtype);
  }

  ValueId with_axes(std::string_view op, ValueId x, const Ints& axes) {
    return version_ < 13 ? like(x, op, {x}, {list("axes", axes)}) : like(x, op, {x, integers(axes)});
  }

  std::vector<ValueId> outputs_of(NodeId node) const {
    return {model_[node].outputs.begin(), model_[node].outputs.end()};
  }

  int64_t version_ = model_.opset();
  std::unique_ptr<SchemaChecker> schemas_ = onnx::make_schema_checker();
  std::optional<bool> needs_other_device_;
};

}  // namespace

std::string_view onnx_operator(SizeOp op) {
  switch (op) {
    case SizeOp::Add: return "Add";
    case SizeOp::Sub: return "Sub";
    case SizeOp::Mul: return "Mul";
    case SizeOp::Quotient: return "Div";
    case SizeOp::Modulo: return "Mod";
    case SizeOp::Min: return "Min";
    case SizeOp::Max: return "Max";
    case SizeOp::Equal: return "Equal";
    case SizeOp::Less: return "Less";
  }
  return {};
}

std::unique_ptr<Builder> make_onnx_builder(Rewriter& rewriter, CurrentFacts& facts) {
  return std::make_unique<OnnxBuilder>(rewriter, facts);
}

}  // namespace sw
