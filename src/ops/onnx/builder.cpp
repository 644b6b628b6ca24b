#include "ops/onnx/builder.h"

#include <algorithm>

#include "graph/attributes.h"

namespace sw {
namespace {

Attribute list(std::string_view name, const Ints& values) {
  return {.name = name, .value = std::vector<int64_t>(values.begin(), values.end())};
}

Attribute number(std::string_view name, int64_t value) { return {.name = name, .value = value}; }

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
    return holding(add("Constant", {}, {{.name = "value", .value = kept}}, constant.dtype), kept);
  }

  ValueId identity(ValueId x) override { return like(x, "Identity", {x}); }

  Zero usual_zero() const override { return Zero::CopiesSize; }

  ValueId reshape(ValueId x, ValueId target, Zero zero) override {
    if (version_ < (zero == Zero::IsSize ? 14 : 5)) return {};
    if (zero == Zero::IsSize) return like(x, "Reshape", {x, target}, {number("allowzero", 1)});
    return like(x, "Reshape", {x, target});
  }

  ValueId squeeze(ValueId x, const Ints& axes) override { return with_axes("Squeeze", x, axes); }
  ValueId unsqueeze(ValueId x, const Ints& axes) override { return with_axes("Unsqueeze", x, axes); }

  ValueId transpose(ValueId x, const Ints& permutation) override {
    return like(x, "Transpose", {x}, {list("perm", permutation)});
  }

  ValueId expand(ValueId x, ValueId shape) override { return version_ < 8 ? ValueId() : like(x, "Expand", {x, shape}); }

  ValueId tile(ValueId x, const Ints& repeats) override { return like(x, "Tile", {x, integers(repeats)}); }

  ValueId cast(ValueId x, DType dtype) override {
    return version_ < 6 ? ValueId() : add("Cast", {x}, {number("to", static_cast<int64_t>(dtype))}, dtype);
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

  ValueId pad(ValueId x, const Padding& padding) override {
    Ints pads = padding.before;
    pads.append(padding.after);
    if (version_ >= 11) return like(x, "Pad", {x, integers(pads)});
    return is_float(facts_[x].dtype) ? like(x, "Pad", {x}, {list("pads", pads)}) : ValueId();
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
    return outputs_of(add_node("Split", inputs, std::move(attributes), facts_[x].dtype, count));
  }

  ValueId sequence(std::span<const ValueId> items) override {
    return items.empty() ? ValueId() : add("SequenceConstruct", SmallVector<ValueId>(items), {}, DType::Unknown);
  }

  ValueId shape(ValueId x) override { return add("Shape", {x}, {}, DType::Int64); }

  ValueId shape_part(ValueId x, int first, int last) override {
    return version_ < 15 ? ValueId() : add("Shape", {x}, {number("start", first), number("end", last)}, DType::Int64);
  }

  ValueId gather(ValueId x, ValueId indices) override { return like(x, "Gather", {x, indices}); }

  ValueId compute(SizeOp op, ValueId a, ValueId b) override {
    const auto since = [&](int64_t version, std::string_view name) {
      return version_ < version ? ValueId()
                                : add(name, {a, b}, {}, op == SizeOp::Equal ? DType::Bool : facts_[a].dtype);
    };
    switch (op) {
      case SizeOp::Add: return since(7, "Add");
      case SizeOp::Sub: return since(7, "Sub");
      case SizeOp::Mul: return since(7, "Mul");
      case SizeOp::Quotient: return since(7, "Div");
      case SizeOp::Modulo: return since(10, "Mod");
      case SizeOp::Min: return since(12, "Min");
      case SizeOp::Max: return since(12, "Max");
      case SizeOp::Equal: return since(7, "Equal");
    }
    return {};
  }

  std::vector<ValueId> branch(ValueId condition, GraphId if_true, GraphId if_false) override {
    std::vector<Attribute> attributes{{.name = "then_branch", .value = if_true},
                                      {.name = "else_branch", .value = if_false}};
    return outputs_of(add_node("If", std::span(&condition, 1), std::move(attributes), DType::Unknown,
                               model_[if_true].outputs.size()));
  }

  ValueId gemm(ValueId a, ValueId b, ValueId bias) override {
    const DType dtype = facts_[a].dtype;
    const bool is_supported = dtype == DType::Float32 || dtype == DType::Float64 || dtype == DType::Float16;
    return version_ >= 7 && is_supported ? like(a, "Gemm", {a, b, bias}) : ValueId();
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

 private:
  std::string_view output_name(std::string_view node_name, size_t port) override {
    return rewriter_.unique_name(format("{}_output_{}", node_name, port));
  }

  /// A node whose result has the type of `x`.
  ValueId like(ValueId x, std::string_view op, const SmallVector<ValueId>& inputs,
               std::vector<Attribute> attributes = {}) {
    return add(op, inputs, std::move(attributes), facts_[x].dtype);
  }

  ValueId with_axes(std::string_view op, ValueId x, const Ints& axes) {
    return version_ < 13 ? like(x, op, {x}, {list("axes", axes)}) : like(x, op, {x, integers(axes)});
  }

  std::vector<ValueId> outputs_of(NodeId node) const {
    return {model_[node].outputs.begin(), model_[node].outputs.end()};
  }

  int64_t version_ = model_.opset();
};

}  // namespace

std::unique_ptr<Builder> make_onnx_builder(Rewriter& rewriter, CurrentFacts& facts) {
  return std::make_unique<OnnxBuilder>(rewriter, facts);
}

}  // namespace sw
