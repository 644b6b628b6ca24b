// Reshape: resolving 0 and -1, and requiring that the element count stays.
#include <algorithm>

#include "ops/rules/elements.h"
#include "ops/rules/reshaping.h"

namespace sw::rules {
namespace {

/// Two element counts with the factors that they share taken out, before anything is multiplied.
struct Counts {
  Exprs shared;
  Expr given;
  Expr wanted;
};

Counts cancel(Context& cx, const Shape& given_sizes, const Shape& wanted_sizes) {
  Shape given = given_sizes;
  Shape wanted = wanted_sizes;
  Counts counts;
  const auto take_pairs = [&](const auto& same) {
    for (size_t i = wanted.size(); i-- > 0;) {
      if (wanted[i].is_constant()) continue;
      const auto match = std::find_if(given.begin(), given.end(), [&](Expr size) { return same(size, wanted[i]); });
      if (match == given.end()) continue;
      counts.shared.push_back(wanted[i]);
      given.erase(match);
      wanted.erase(wanted.begin() + static_cast<std::ptrdiff_t>(i));
    }
  };
  const auto multiply = [&] {
    counts.given = cx.simplify(product(given));
    counts.wanted = cx.simplify(product(wanted));
  };
  take_pairs([](Expr a, Expr b) { return a == b; });
  multiply();
  if (counts.wanted.is_constant() || exact_quotient(counts.given, counts.wanted)) return counts;
  take_pairs([&](Expr a, Expr b) { return !a.is_constant() && cx.provably_equal(a, b); });
  multiply();
  return counts;
}

class Reshaper {
 public:
  Reshaper(Context& cx, const Tensor& x, Zero zero, WildcardOverZero over_zero)
      : cx_(cx), x_(x), zero_(zero), over_zero_(over_zero) {}

  Shape run(const Exprs& target) {
    SmallVector<int> doubtful;
    SmallVector<int> unknown;
    for (int axis = 0; axis < std::ssize(target); ++axis) {
      const Expr t = target[axis];
      shape_.push_back(t);
      cx_.require(ge(t, -1), "a target size must be -1 or more");
      if (t == -1) {
        cx_.expect(!wildcard_, "the target has more than one -1");
        wildcard_ = axis;
      } else if (cx_.possibly(eq(t, -1))) {
        unknown.push_back(axis);
      } else if (zero_ == Zero::CopiesSize && cx_.possibly(eq(t, 0))) {
        shape_[axis] = copied_if_zero(axis, t);
        if (shape_[axis] != t && t != 0 && x_.ranked()) doubtful.push_back(axis);
      }
    }
    for (const int axis : unknown) shape_[axis] = size_for(target[axis]);
    if (!x_.ranked()) {
      if (wildcard_) shape_[*wildcard_] = cx_.unknown_size();
      cx_.unchecked("an input's rank is unknown");
      return shape_;
    }
    for (const int axis : doubtful) resolve_zero(axis, target[axis]);
    require_same_count();
    return shape_;
  }

 private:
  Expr copied_if_zero(int axis, Expr t) {
    if (!x_.ranked()) return cx_.unknown_size();
    if (axis < x_.rank()) return t == x_.size(axis) ? t : cx_.simplify(select(eq(t, 0), x_.size(axis), t));
    cx_.require(ne(t, 0), "a 0 at target axis {} has no input axis to copy", axis);
    return t;
  }

  /// For a target that may be -1, or may not.
  Expr size_for(Expr t) {
    const bool is_data = cx_.kind_of(t) == SymbolKind::Data;
    if (is_data)
      cx_.data_condition("the target shape has as many elements as the input");
    else
      cx_.unchecked("a target size may be -1");
    const bool is_bounded = x_.ranked() && cx_.provably(!is_empty(x_.sizes()));
    return cx_.data_size("reshaped", is_bounded ? std::optional(x_.count()) : std::nullopt, is_bounded ? 1 : 0);
  }

  Shape others() const {
    Shape sizes = shape_;
    if (wildcard_) sizes.erase(sizes.begin() + *wildcard_);
    return sizes;
  }

  /// Where `t` is 0 the input's size is copied. Mostly that either fails, or copies a 0.
  void resolve_zero(int axis, Expr t) {
    Cond needed;
    {
      const Scope::Trial trial(cx_.scope());
      const bool can_run = cx_.scope().assume(eq(t, 0)) &&
                           cx_.scope().assume(wildcard_ ? !is_empty(others()) : eq(x_.count(), product(shape_)));
      if (can_run && cx_.possibly(ne(x_.size(axis), 0))) return;
      needed = ne(t, 0) || (Cond(can_run) && eq(x_.size(axis), 0));
    }
    cx_.require(needed, "a target size of 0 would copy axis {} of the input", axis);
    shape_[axis] = t;
  }

  void require_same_count() {
    if (wildcard_ && over_zero_ == WildcardOverZero::IgnoresZeros && cx_.possibly(is_empty(others()))) {
      const auto without_zeros = [&](Shape sizes) {
        for (Expr& size : sizes) size = cx_.simplify(max(size, 1));
        return sizes;
      };
      const Cond over_zero = is_empty(others());
      cx_.require(implies(over_zero, is_empty(x_.sizes())), "the target must have as many elements as the input");
      const Counts counts = cancel(cx_, without_zeros(x_.sizes()), without_zeros(others()));
      const Cond holds_none = is_empty(x_.sizes()) && !over_zero;
      cx_.require(is_empty(x_.sizes()) || divisible(counts.given, counts.wanted),
                  "the other target sizes must divide the count");
      shape_[*wildcard_] = cx_.simplify(select(holds_none, 0, floor_div(counts.given, counts.wanted)));
      return;
    }
    if (wildcard_)
      for (const Expr size : others())
        cx_.require(ge(size, 1), "with a -1 in the target, the other sizes must not be 0");

    const auto [shared, given, wanted] = cancel(cx_, x_.sizes(), others());
    if (wildcard_) {
      cx_.require_of(given, wanted, divisible(given, wanted), "the other target sizes must divide the element count");
      shape_[*wildcard_] = floor_div(given, wanted);
    } else if (given != wanted) {
      cx_.require_of(given, wanted, is_empty(shared) || eq(given, wanted),
                     "the target must have as many elements as the input");
    }
  }

  Context& cx_;
  const Tensor& x_;
  Zero zero_;
  WildcardOverZero over_zero_;
  Shape shape_;
  std::optional<int> wildcard_;
};

}  // namespace

Tensor reshape(Context& cx, const Tensor& x, const std::optional<Exprs>& target, Zero zero, WildcardOverZero wildcard) {
  if (!target) return cx.unchecked(drawn_from(cx, x, std::nullopt, Keeps::All), "the target's length is unknown");
  cx.expect(target->size() <= kMaxRank, "a rank of {} is beyond the limit of {}", target->size(), kMaxRank);
  return x.reshaped(Reshaper(cx, x, zero, wildcard).run(*target));
}

}  // namespace sw::rules
