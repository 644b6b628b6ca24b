// Sizes cross to a caller's rule as text, so nothing that the rule keeps can point into an analysis that has ended.
#include "ops/custom/callers_rule.h"

#include "support/error.h"
#include "symbolic/parse.h"

namespace sw {
namespace {

using shapewright::Size;
using shapewright::TensorType;

std::vector<Size> public_sizes(std::span<const Expr> sizes) {
  std::vector<Size> result;
  result.reserve(sizes.size());
  for (const Expr size : sizes) result.emplace_back(to_string(size));
  return result;
}

struct ToPublicAttribute {
  using Result = std::optional<shapewright::Attribute>;

  Result operator()(int64_t value) const { return value; }
  Result operator()(float value) const { return double{value}; }
  Result operator()(std::string_view value) const { return std::string(value); }
  Result operator()(const std::vector<int64_t>& list) const { return list; }
  Result operator()(const std::vector<float>& list) const { return std::vector<double>(list.begin(), list.end()); }
  Result operator()(const std::vector<std::string_view>& list) const {
    return std::vector<std::string>(list.begin(), list.end());
  }
  Result operator()(const auto& /*other*/) const { return std::nullopt; }
};

class RuleCall final : public shapewright::RuleContext {
 public:
  explicit RuleCall(Op& op) : op_(op) {
    for (int i = 0; i < op.input_count(); ++i) {
      const Tensor* input = op.optional_input(i);
      inputs_.push_back(input ? std::optional(public_type(*input)) : std::nullopt);
    }
  }

  const std::vector<std::optional<TensorType>>& inputs() const override { return inputs_; }
  int output_count() const override { return op_.output_count(); }

  std::optional<shapewright::Attribute> attribute(std::string_view name) const override {
    const AttributeValue* value = op_.raw_attribute(name);
    return value ? std::visit(ToPublicAttribute(), *value) : std::nullopt;
  }

  std::optional<std::vector<Size>> elements(int input) override {
    const Tensor* tensor = input >= 0 ? op_.optional_input(input) : nullptr;
    if (!tensor || !is_integer_or_bool(tensor->dtype)) return std::nullopt;
    const std::optional<Exprs> elements = op_.elements(*tensor);
    return elements ? std::optional(public_sizes(*elements)) : std::nullopt;
  }

  void require(const shapewright::Condition& condition, std::string_view reason) override {
    op_.require(parse_cond(condition.expression, [&](std::string_view name) { return symbol(name); }), "{}", reason);
  }

  Size data_size(const std::optional<Size>& at_most) override {
    return Size(to_string(op_.data_size("size", at_most ? std::optional(parsed(*at_most)) : std::nullopt)));
  }

  void unchecked(std::string_view reason) override { op_.unchecked(reason); }

  Tensor fact_of(const TensorType& type) {
    const std::optional<DType> dtype = type.dtype.empty() ? DType::Unknown : parse_dtype(type.dtype);
    if (!dtype) throw InputError(format("{} is no dtype", quote(type.dtype)));
    if (type.shape.size() > kMaxRank) throw InputError(format("a rank may be at most {}", kMaxRank));
    Shape shape;
    for (const Size& size : type.shape) shape.push_back(parsed(size));
    for (const Expr size : shape) op_.require(ge(size, 0), "an output's size must not be negative");
    return {*dtype, shape};
  }

 private:
  static TensorType public_type(const Tensor& tensor) {
    return {std::string(tensor.dtype == DType::Unknown ? "" : to_string(tensor.dtype)), public_sizes(tensor.sizes())};
  }

  Expr symbol(std::string_view name) const {
    const std::optional<SymbolId> found = op_.scope().find(name);
    if (!found) throw InputError(format("there is no symbol {}", quote(name)));
    return op_.scope().expr(*found);
  }

  Expr parsed(const Size& size) const {
    return parse_expr(size.expression(), [&](std::string_view name) { return symbol(name); });
  }

  Op& op_;
  std::vector<std::optional<TensorType>> inputs_;
};

Tensors apply_public_rule(const shapewright::CustomRule& rule, Op& op) {
  for (int i = 0; i < op.input_count(); ++i)
    if (const Tensor* input = op.optional_input(i); input && (!input->ranked() || input->contents))
      return {op.unranked(DType::Unknown)};
  op.note_assumption(format("{} behaves as its rule says", rule.op));
  try {
    RuleCall call(op);
    Tensors outputs;
    for (const TensorType& type : rule.infer(call)) outputs.push_back(call.fact_of(type));
    return outputs;
  } catch (const InputError& error) {
    throw InputError(format("the rule for {}: {}", quote(rule.op), error.what()));
  }
}

}  // namespace

void add_rule(const shapewright::CustomRule& rule, OpTable& table) {
  if (!rule.infer) throw InputError(format("the rule for {} has no function", quote(rule.op)));
  table.domain(rule.domain == "ai.onnx" ? "" : rule.domain).replace(rule.op, [rule](Op& op) {
    return apply_public_rule(rule, op);
  });
}

}  // namespace sw
