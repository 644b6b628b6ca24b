#include "ops/builder.h"

#include <algorithm>
#include <limits>

#include "formats/litert/litert.h"
#include "formats/litert/schema.h"
#include "graph/quantization.h"
#include "ops/litert/ops.h"

namespace sw::litert {
namespace {

/// Every kernel that moves elements takes this many axes.
constexpr int kMaxBuiltRank = 5;

/// Each new value states its type, and has the quantization of the data that it is made from.
class LiteRtBuilder final : public Builder {
 public:
  using Builder::Builder;

  ValueId literal(const Constant& constant) override {
    const ValueId value = rewriter_.intern(constant, format("{}/constant", stem()));
    return holding(value, model_[value].initializer);
  }

  /// No operator holds a constant or copies a tensor, so whatever gives an output stays.
  ValueId literal_node(const Constant& /*constant*/) override { return {}; }
  bool can_copy(ValueId /*x*/) override { return false; }
  ValueId identity(ValueId x) override {
    return reshape(x, typed("SHAPE", {x}, {out_type(DType::Int32)}, DType::Int32), Zero::IsSize);
  }

  ValueId reshape(ValueId x, ValueId target, Zero zero) override {
    return zero == Zero::IsSize ? like("RESHAPE", {x, cast(target, DType::Int32)}) : ValueId();
  }

  ValueId squeeze(ValueId x, const Ints& axes) override {
    return like("SQUEEZE", {x}, {{"squeeze_dims", std::vector<int64_t>(axes.begin(), axes.end())}});
  }

  ValueId unsqueeze(ValueId x, const Ints& axes) override {
    return axes.size() == 1 ? like("EXPAND_DIMS", {x, int32s({}, axes)}) : ValueId();
  }

  ValueId transpose(ValueId x, const Ints& permutation) override {
    return like("TRANSPOSE", {x, int32s({std::ssize(permutation)}, permutation)});
  }

  ValueId cast(ValueId x, DType dtype) override {
    if (!x || facts_[x].dtype == dtype) return x;
    const auto is_plain = [](DType type) {
      return type == DType::Int32 || type == DType::Int64 || type == DType::Bool || type == DType::Float32;
    };
    if (!is_plain(dtype) || !is_plain(facts_[x].dtype) || model_[x].quantization) return {};
    const Constant* constant = dtype == DType::Int32 ? model_[x].initializer : nullptr;
    const std::optional<Ints> elements = constant ? constant->integers() : std::nullopt;
    return elements ? int32s(constant->shape, *elements) : typed("CAST", {x}, {}, dtype);
  }

  ValueId slice(ValueId x, std::span<const AxisSlice> slices) override {
    if (!x || !facts_[x].ranked() || facts_[x].rank() > kMaxBuiltRank) return {};
    const int rank = facts_[x].rank();
    constexpr int64_t kFar = std::numeric_limits<int32_t>::max();
    Ints begin(rank, 0);
    Ints end(rank, 0);
    Ints steps(rank, 1);
    int64_t open_ends = (int64_t{1} << rank) - 1;
    for (const AxisSlice& slice : slices) {
      begin[slice.axis] = std::clamp(slice.start.offset(), -kFar, kFar);
      end[slice.axis] = std::clamp(slice.end.offset(), -kFar, kFar);
      steps[slice.axis] = slice.step;
      open_ends &= ~(int64_t{1} << slice.axis);
    }
    return like("STRIDED_SLICE", {x, int32s({rank}, begin), int32s({rank}, end), int32s({rank}, steps)},
                {{"end_mask", open_ends}});
  }

  ValueId slice_between(ValueId x, ValueId starts, ValueId ends, const Ints& axes, const Ints& steps) override {
    const bool are_leading = std::ranges::is_sorted(axes) && !axes.empty() && axes.back() + 1 == std::ssize(axes);
    if (!are_leading) return {};
    return like("STRIDED_SLICE",
                {x, cast(starts, DType::Int32), cast(ends, DType::Int32), int32s({std::ssize(steps)}, steps)});
  }

  ValueId expand(ValueId x, ValueId shape) override {
    // The target must hold the whole result, while the caller's may have a 1 for a size of `x`.
    const ValueId own = typed("SHAPE", {x}, {out_type(DType::Int32)}, DType::Int32);
    return like("BROADCAST_TO", {x, like("BROADCAST_ARGS", {own, cast(shape, DType::Int32)})});
  }

  bool set_padding(NodeId node, ValueId before, ValueId after) override {
    const ValueId pairs = like("PACK", {cast(before, DType::Int32), cast(after, DType::Int32)},
                               {{"values_count", int64_t{2}}, {"axis", int64_t{1}}});
    if (pairs) rewriter_.set_input(node, 1, pairs);
    return static_cast<bool>(pairs);
  }

  /// A reduction has no fused activation, and a quantized mean rounds in another way than a pool.
  ValueId pool_whole(ValueId x, Pooling pooling, const Ints& axes) override {
    const auto is_fused_pool = [&](Use use) {
      return model_[use.node].find("filter_height") && model_[use.node].find("activation");
    };
    if (std::ranges::any_of(rewriter_.uses(x), is_fused_pool) ||
        (pooling == Pooling::Average && model_[x].quantization))
      return {};
    return like(pooling == Pooling::Max ? "REDUCE_MAX" : "MEAN", {x, int32s({std::ssize(axes)}, axes)},
                {{"keep_dims", int64_t{1}}});
  }

  ValueId pad(ValueId x, const Padding& padding) override {
    return like("PAD", {x, int32s({std::ssize(padding.before), 2}, padding.pairs())});
  }

  ValueId concat(std::span<const ValueId> parts, int64_t axis) override {
    // TensorFlow Lite Micro takes no more.
    constexpr size_t kMaxParts = 10;
    const auto is_alike = [&](ValueId part) { return part && same_quantization(model_[part], model_[parts[0]]); };
    if (parts.empty() || parts.size() > kMaxParts || !std::ranges::all_of(parts, is_alike)) return {};
    return like("CONCATENATION", SmallVector<ValueId>(parts), {{"axis", axis}});
  }

  /// The kernel resizes its result only if the file gives that no shape, and otherwise copies as much as is declared.
  ValueId read_as(NodeId read, ValueId shape) override {
    const ValueId state = model_[read].outputs[0];
    model_[state].declared = model_.storage.keep(Annotation{.dtype = facts_[state].dtype});
    model_[state].entry = 0;
    rewriter_.set_attribute(read, kVariableType, model_[state].declared);
    return like("BROADCAST_TO", {state, cast(shape, DType::Int32)});
  }

  /// The builtin kernel resizes the variable. XNNPACK, the default delegate, would write beyond its end, but takes only
  /// the assignments whose value is declared like the first one's. So a first one writes back what was read.
  bool assign_any_shape(NodeId assignment, ValueId held) override {
    const Node old = model_[assignment];
    const NodeId last = add_node(old.op, old.inputs, {old.attributes.begin(), old.attributes.end()}, DType::Unknown, 0);
    model_[last].has_effects = true;
    rewriter_.set_input(assignment, 1, held);
    return true;
  }

  ValueId shape(ValueId x) override { return typed("SHAPE", {x}, {out_type(DType::Int64)}, DType::Int64); }
  ValueId gather(ValueId x, ValueId indices) override { return like("GATHER", {x, cast(indices, DType::Int32)}); }

  ValueId compute(SizeOp op, ValueId a, ValueId b) override {
    switch (op) {
      case SizeOp::Add: return like("ADD", {a, b});
      case SizeOp::Sub: return like("SUB", {a, b});
      case SizeOp::Mul: return like("MUL", {a, b});
      case SizeOp::Modulo: return like("FLOOR_MOD", {a, b});
      case SizeOp::Min: return like("MINIMUM", {a, b});
      case SizeOp::Max: return like("MAXIMUM", {a, b});
      case SizeOp::Equal: return typed("EQUAL", {a, b}, {}, DType::Bool);
      case SizeOp::Less: return typed("LESS", {a, b}, {}, DType::Bool);
      case SizeOp::Quotient:
        if (is_float(facts_[a].dtype)) return like("DIV", {a, b});
        // No kernel divides int64, and every size fits int32.
        return cast(like("FLOOR_DIV", {cast(a, DType::Int32), cast(b, DType::Int32)}), facts_[a].dtype);
      default: return {};
    }
  }

 private:
  std::string_view output_name(std::string_view node_name, size_t /*port*/) override { return node_name; }

  static Attribute out_type(DType dtype) { return {"out_type", int64_t{code_of(dtype).value()}}; }

  ValueId int32s(Ints shape, const Ints& elements) {
    const auto fits = [](int64_t element) { return element == static_cast<int32_t>(element); };
    if (!std::ranges::all_of(elements, fits)) return {};
    return literal(Constant::of_integers(DType::Int32, std::move(shape), elements));
  }

  ValueId typed(std::string_view op, const SmallVector<ValueId>& inputs, std::vector<Attribute> attributes,
                DType dtype) {
    // As a reader will find them: no option is listed at its default.
    std::erase_if(attributes, [](const Attribute& attribute) {
      const auto* number = std::get_if<int64_t>(&attribute.value);
      return number && *number == 0;
    });
    const ValueId result = add(op, inputs, std::move(attributes), dtype);
    if (result) model_[result].declared = model_.storage.keep(Annotation{.dtype = dtype});
    return result;
  }

  /// A node whose result has the type of its first input.
  ValueId like(std::string_view op, const SmallVector<ValueId>& inputs, std::vector<Attribute> attributes = {}) {
    const DType dtype = facts_[inputs[0]].dtype;
    const ValueId result = dtype == DType::Unknown ? ValueId() : typed(op, inputs, std::move(attributes), dtype);
    if (result) model_[result].quantization = model_[inputs[0]].quantization;
    return result;
  }
};

}  // namespace

std::unique_ptr<Builder> make_builder(Rewriter& rewriter, CurrentFacts& facts) {
  return std::make_unique<LiteRtBuilder>(rewriter, facts);
}

}  // namespace sw::litert
