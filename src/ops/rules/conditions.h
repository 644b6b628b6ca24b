// Conditions that many operators share, in the three strengths that a runtime gives them.
//
// A kernel that checks a condition makes it a requirement. One that relies on it unchecked may read
// out of bounds, crash or succeed, so we can only presume it: the node is checked where the
// condition is provable, and unchecked elsewhere.
#pragma once

#include <initializer_list>
#include <string_view>

#include "analysis/context.h"

namespace sw::rules {

void unchecked_unless(Context& cx, Cond condition, std::string_view what);
/// Presumes that a tensor, if present, has this shape.
void presume_shape(Context& cx, const Tensor* tensor, const Shape& shape, std::string_view what);
void presume_count(Context& cx, const Tensor* tensor, Expr count, std::string_view what);
/// For kernels that fail on some empty tensors and not on others.
void presume_filled(Context& cx, const Shape& sizes);

/// The runtime succeeds on an empty input with a result that is plainly wrong. Facts follow the specification.
void warn_of_bug_if_empty(Context& cx, const Shape& sizes, std::string_view what);

/// A requirement of the runtime that the specification does not have. A model that can never meet it
/// is meant for another runtime, and gets a warning in place of an error.
void require_for_runtime(Context& cx, Cond condition, std::string_view what);
/// The same, for what does not depend on sizes.
void expect_for_runtime(Context& cx, bool holds, std::string_view what);
/// The runtime wants a tensor, if present, to have this rank.
void expect_rank(Context& cx, const Tensor* tensor, int rank, std::string_view what);
/// It wants a scalar or a vector of one element, or else a vector of `or_count` elements.
void require_single(Context& cx, const Tensor* tensor, std::string_view what, Expr or_count = 1);

/// Every element lies in `low..high`. What sizes cannot settle is left as a condition on data.
void require_elements(Context& cx, const Tensor& tensor, Expr low, Expr high, std::string_view what);
void require_at_least(Context& cx, const Tensor& tensor, Expr low, std::string_view what);
void presume_elements(Context& cx, const Tensor& tensor, Expr low, Expr high, std::string_view what);

/// `total // parts`, which must leave no remainder.
Expr require_quotient(Context& cx, Expr total, Expr parts, std::string_view what);

/// Whether `size` is among `choices`.
Cond one_of(Expr size, std::initializer_list<Expr> choices);

}  // namespace sw::rules
