#include "ops/rules/conditions.h"

#include <optional>

#include "analysis/best_data.h"
#include "analysis/codes.h"
#include "ops/rules/elements.h"

namespace sw::rules {
namespace {

/// The condition on sizes under which all elements lie in `low..high`, if there is one. Otherwise
/// states the condition on data.
std::optional<Cond> elements_within(Context& cx, const Tensor& tensor, Expr low, Expr high, std::string_view what) {
  const ElementRange range = cx.range(tensor);
  if (range.low && range.high) {
    const Cond within = ge(*range.low, low) && le(*range.high, high);
    if (cx.provably(within)) return std::nullopt;
    if (range.attained && tensor.ranked()) return eq(tensor.count(), 0) || within;
  }
  if (!tensor.from_data && !tensor.constant) {
    cx.unchecked(format("{} must lie within {}..{}, and are not known", what, low, high));
    return std::nullopt;
  }
  cx.data_condition(format("{} lie within {}..{}", what, low, high));
  return std::nullopt;
}

/// Whether the condition depends on data, which can meet it at every size as far as their bounds show.
bool is_up_to_data(Context& cx, Cond condition) {
  return cx.facts().kind_of(condition.symbols()) == SymbolKind::Data &&
         cx.provably(with_best_data(cx.facts(), condition));
}

}  // namespace

void unchecked_unless(Context& cx, Cond condition, std::string_view what) {
  const Truth truth = cx.decide(condition);
  if (truth == Truth::True) return;
  if (truth == Truth::Unknown && is_up_to_data(cx, condition)) return cx.data_condition(std::string(what));
  const std::string reason = format("the runtime presumes, and does not check, that {}", what);
  if (truth == Truth::False) cx.warn(Code::UndefinedBehaviour, reason);
  cx.unchecked(reason);
}

void presume_shape(Context& cx, const Tensor* tensor, const Shape& shape, std::string_view what) {
  if (!tensor || tensor->shape == shape) return;
  const std::string claim = format("{} is {}", what, to_string(shape));
  if (!tensor->ranked()) return cx.unchecked(format("it is not known whether {}", claim));
  Cond same(tensor->sizes().size() == shape.size());
  for (int axis = 0; axis < tensor->rank() && !same.is_false(); ++axis)
    same = same && eq(tensor->size(axis), shape[axis]);
  unchecked_unless(cx, same, claim);
}

void presume_count(Context& cx, const Tensor* tensor, Expr count, std::string_view what) {
  if (!tensor) return;
  if (!tensor->ranked()) return cx.unchecked(format("the rank of {} is unknown", what));
  if (tensor->count() != count)
    unchecked_unless(cx, eq(tensor->count(), count), format("{} has {} elements", what, count));
}

void presume_filled(Context& cx, const Shape& sizes) {
  for (const Expr size : sizes)
    if (!cx.provably(ge(size, 1)) && !is_up_to_data(cx, ge(size, 1)))
      return cx.unchecked("the runtime fails on some empty inputs");
  for (const Expr size : sizes)
    if (!cx.provably(ge(size, 1))) return cx.data_condition(format("{} is not 0", cx.scope().present(size)));
}

void warn_of_bug_if_empty(Context& cx, const Shape& sizes, std::string_view what) {
  if (!cx.possibly(is_empty(sizes))) return;
  cx.warn(Code::RuntimeBug, format("on an empty input ONNX Runtime {}; the facts follow the specification", what));
  cx.unchecked("the runtime goes wrong on an empty input");
}

void require_for_runtime(Context& cx, Cond condition, std::string_view what) {
  if (cx.possibly(condition)) return cx.require(condition, "{}", what);
  cx.warn(Code::Portability, format("in ONNX Runtime, {}", what));
  cx.unchecked(format("the runtime refuses this form: {}", what));
}

void expect_for_runtime(Context& cx, bool holds, std::string_view what) {
  if (!holds) require_for_runtime(cx, Cond(false), what);
}

void expect_rank(Context& cx, const Tensor* tensor, int rank, std::string_view what) {
  if (!tensor) return;
  if (!tensor->ranked()) return cx.unchecked("an input's rank is unknown");
  if (tensor->rank() != rank) expect_for_runtime(cx, false, format("{} must have rank {}", what, rank));
}

void require_single(Context& cx, const Tensor* tensor, std::string_view what, Expr or_count) {
  if (!tensor) return;
  if (!tensor->ranked()) return cx.unchecked("an input's rank is unknown");
  const Cond fits = tensor->rank() <= 1 ? one_of(tensor->count(), {1, or_count}) : Cond(false);
  if (fits.is_true()) return;
  const std::string other = or_count == 1 ? "" : format(" or of {}", or_count);
  require_for_runtime(cx, fits, format("{} must be a scalar, or a vector of 1 element{}", what, other));
}

void require_elements(Context& cx, const Tensor& tensor, Expr low, Expr high, std::string_view what) {
  if (const auto within = elements_within(cx, tensor, low, high, what))
    cx.require(*within, "{} must lie within {}..{}", what, low, high);
}

void require_at_least(Context& cx, const Tensor& tensor, Expr low, std::string_view what) {
  const ElementRange range = cx.range(tensor);
  if (range.low && cx.provably(ge(*range.low, low))) return;
  if (range.low && range.attained && tensor.ranked())
    return cx.require(eq(tensor.count(), 0) || ge(*range.low, low), "{} must be {} or more", what, low);
  if (!tensor.from_data) return cx.unchecked(format("{} must be {} or more, and are not known", what, low));
  cx.data_condition(format("{} are {} or more", what, low));
}

void presume_elements(Context& cx, const Tensor& tensor, Expr low, Expr high, std::string_view what) {
  if (const auto within = elements_within(cx, tensor, low, high, what))
    unchecked_unless(cx, *within, format("{} lie within {}..{}", what, low, high));
}

Expr require_quotient(Context& cx, Expr total, Expr parts, std::string_view what) {
  cx.require(ge(parts, 1), "{} must be divided by at least 1", what);
  cx.require_of(total, parts, divisible(total, parts), "{} must be a multiple of {}", what, parts);
  return floor_div(total, parts);
}

Cond one_of(Expr size, std::initializer_list<Expr> choices) {
  Cond any(false);
  for (const Expr choice : choices) any = any || eq(size, choice);
  return any;
}

}  // namespace sw::rules
