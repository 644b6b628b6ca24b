#include "ops/rules/linear.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

#include "analysis/inputs/namesakes.h"
#include "ops/rules/conditions.h"
#include "ops/rules/elementwise.h"

namespace sw::rules {
namespace {

constexpr std::string_view kEllipsis = "...";

/// One side of an einsum operand or result: labels, with perhaps an ellipsis among them.
struct Subscripts {
  std::string labels;
  std::optional<size_t> ellipsis;
};

Subscripts parse_subscripts(Context& cx, std::string_view text) {
  Subscripts parsed{.labels = std::string(text)};
  if (const size_t at = text.find(kEllipsis); at != std::string_view::npos) {
    parsed.labels.erase(at, kEllipsis.size());
    parsed.ellipsis = at;
  }
  cx.expect(std::ranges::all_of(parsed.labels, [](unsigned char c) { return std::isalpha(c) != 0; }),
            "{} is not a list of labels", quote(text));
  return parsed;
}

/// The sizes that an equation's operands give to its labels.
class LabelSizes {
 public:
  LabelSizes(Context& cx, Labels labels) : cx_(cx), labels_(labels) {}

  void add(const Subscripts& subscripts, const Tensor& operand) {
    const auto named = static_cast<int>(subscripts.labels.size());
    const Shape shape = cx_.sizes(operand, subscripts.ellipsis ? std::max(operand.rank(), named) : named, "an operand");
    const size_t unnamed = shape.size() - subscripts.labels.size();
    if (subscripts.ellipsis && std::exchange(unnamed_, unnamed).value_or(unnamed) != unnamed &&
        labels_ == Labels::Broadcast)
      expect_for_runtime(cx_, false, "each ellipsis must stand for the same number of axes");
    const size_t gap = subscripts.ellipsis.value_or(0);
    if (subscripts.ellipsis) ellipsis_ = broadcast_shapes(cx_, ellipsis_, Shape(shape.span().subspan(gap, unnamed)));

    for (size_t i = 0; i < subscripts.labels.size(); ++i) {
      const char label = subscripts.labels[i];
      const auto size_at = [&](size_t place) { return shape[place < gap ? place : place + unnamed]; };
      Use& use = uses_.try_emplace(label, Use{size_at(i), 0}).first->second;
      ++use.count;
      if (const size_t first = subscripts.labels.find(label); first != i)
        cx_.require_equal(size_at(first), size_at(i), "the axes of the diagonal '{}' must agree", label);
      if (labels_ == Labels::MustAgree) {
        use.size = cx_.require_equal(use.size, size_at(i), "the axes labelled '{}' must agree", label);
      } else {
        tie_namesakes(cx_, use.size, size_at(i));
        cx_.require_of(use.size, size_at(i), broadcastable(use.size, size_at(i)), "the axes labelled '{}' must agree",
                       label);
        use.size = broadcast(use.size, size_at(i));
      }
    }
  }

  /// With no arrow, the result has the labels that appear once, in alphabetical order.
  Subscripts implicit_result() const {
    Subscripts result{.ellipsis = 0};
    for (const auto& [label, use] : uses_)
      if (use.count == 1) result.labels += label;
    return result;
  }

  Shape shape_of(const Subscripts& result) const {
    expect_for_runtime(cx_, result.ellipsis || ellipsis_.empty(), "the result must keep the axes of an ellipsis");
    Shape shape;
    for (const char label : result.labels) {
      cx_.expect(uses_.contains(label), "no operand has the label '{}'", label);
      cx_.expect(std::ranges::count(result.labels, label) == 1, "the result has the label '{}' twice", label);
      shape.push_back(uses_.at(label).size);
    }
    if (result.ellipsis)
      shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(*result.ellipsis), ellipsis_.begin(), ellipsis_.end());
    return shape;
  }

 private:
  struct Use {
    Expr size;
    int count;
  };
  Context& cx_;
  Labels labels_;
  std::map<char, Use> uses_;
  Shape ellipsis_;
  std::optional<size_t> unnamed_;  ///< The axes of the last ellipsis.
};

}  // namespace

Tensor matmul(Context& cx, const Tensor& a, const Tensor& b, DType dtype, Transposed transposed) {
  if (!a.ranked() || !b.ranked()) return cx.unranked(dtype);
  cx.expect(a.rank() >= 1 && b.rank() >= 1, "a scalar has no matrix product");
  const Expr a_inner = a.size(transposed.a && a.rank() > 1 ? -2 : -1);
  const Expr b_inner = b.size(transposed.b || b.rank() == 1 ? -1 : -2);
  cx.require_equal(a_inner, b_inner, "the inner sizes must agree");

  const auto batch = [](const Tensor& t) { return Shape(t.sizes().span().first(std::max(t.rank() - 2, 0))); };
  Shape shape = broadcast_shapes(cx, batch(a), batch(b));
  if (a.rank() > 1) shape.push_back(a.size(transposed.a ? -1 : -2));
  if (b.rank() > 1) shape.push_back(b.size(transposed.b ? -2 : -1));
  return {dtype, std::move(shape)};
}

Tensor gemm(Context& cx, const Tensor& a, const Tensor& b, const Tensor* bias, DType dtype, Transposed transposed) {
  Tensor result = matmul(cx, {dtype, cx.sizes(a, 2, "A")}, {dtype, cx.sizes(b, 2, "B")}, dtype, transposed);
  require_broadcasts_to(cx, bias, result.sizes(), "the bias");
  return result;
}

Tensor einsum(Context& cx, std::string_view equation, std::span<const Tensor* const> inputs, Labels labels) {
  const DType dtype = cx.common_type(inputs);
  std::string text(equation);
  std::erase(text, ' ');
  const size_t arrow = text.find("->");
  std::string_view operands = std::string_view(text).substr(0, arrow);
  cx.expect(std::ranges::count(operands, ',') + 1 == std::ssize(inputs),
            "the equation must have one term for each input");

  LabelSizes binding(cx, labels);
  for (const Tensor* input : inputs) {
    const std::string_view term = operands.substr(0, operands.find(','));
    operands.remove_prefix(std::min(term.size() + 1, operands.size()));
    const Subscripts subscripts = parse_subscripts(cx, term);
    if (subscripts.ellipsis && !input->ranked()) return cx.unranked(dtype);
    binding.add(subscripts, *input);
  }
  return {dtype, binding.shape_of(arrow == std::string::npos ? binding.implicit_result()
                                                             : parse_subscripts(cx, text.substr(arrow + 2)))};
}

}  // namespace sw::rules
