// The facts of a model that is being edited. What the analysis found stays true of every value whose
// meaning the edits preserve; whoever adds a value says what is known of it.
#pragma once

#include <deque>
#include <optional>

#include "analysis/facts.h"

namespace sw {

class CurrentFacts {
 public:
  explicit CurrentFacts(const Facts& facts) : facts_(facts) {}

  const Facts& analysed() const { return facts_; }
  Scope& scope() const { return facts_.scope; }

  /// Nothing is known of an omitted input. The reference stays valid.
  const Tensor& operator[](ValueId value) const {
    if (facts_.tensors.has(value)) return facts_[value];
    return value && added_index(value) < added_.size() ? added_[added_index(value)] : unknown_;
  }

  /// Has no effect on a value that the analysis saw.
  void learn(ValueId value, Tensor fact) {
    if (facts_.tensors.has(value)) return;
    if (added_index(value) >= added_.size()) added_.resize(added_index(value) + 1);
    added_[added_index(value)] = std::move(fact);
  }

 private:
  size_t added_index(ValueId value) const { return value.index() - facts_.tensors.size(); }

  const Facts& facts_;
  std::deque<Tensor> added_;
  Tensor unknown_;
};

}  // namespace sw
