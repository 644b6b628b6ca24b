// The part of ONNX's matcher that knows the vocabulary of `ops/compound.h`.
#pragma once

#include "analysis/node_view.h"
#include "ops/matcher.h"

namespace sw::onnx {

class CompoundMatcher : public Matcher {
 public:
  using Matcher::Matcher;

  RealFunction real_function(NodeId id) const override;
  std::optional<Ramp> ramp(NodeId id) const override;
  std::optional<Summation> summation(NodeId id) const override;
  std::optional<Normalization> normalization(NodeId id) const override;

 private:
  /// Empty outside the default domain, and before operands broadcast without being told to.
  std::string_view standard_operator(NodeId id) const;
};

}  // namespace sw::onnx
