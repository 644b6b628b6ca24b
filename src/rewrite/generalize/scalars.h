// Numbers in arithmetic that were sizes: the 20 of `sum(x)/20`, or the 27 of `2*(column + flow)/27 - 1`.
//
// That a number equals a size is weak evidence. It is strong where the other operand is *measured* in that size: a sum
// over the axis, or positions along it.
#pragma once

#include <cstddef>
#include <vector>

#include "rewrite/generalize/tracing.h"

namespace sw {

class FrozenScalars {
 public:
  explicit FrozenScalars(Tracing& t) : t_(t) {}

  /// For an elementwise node. False if an input is to change, and the node is to be visited again.
  bool read(NodeId node);
  /// Notes what the results of a node that has been analysed are measured in.
  void carry(NodeId node);

 private:
  struct Measure {
    Exprs summed;     ///< The sizes of the axes that were summed, whether or not they vary.
    Exprs positions;  ///< The sizes along which the elements count.
  };

  Measure measure_at(NodeId node, size_t index) const;
  bool read_operand(NodeId node, size_t index, double number);
  bool read_pair(NodeId node, size_t index, const std::vector<double>& numbers);
  std::vector<SizeRatio> of_sum(const Measure& measure, const Tensor& data) const;
  std::vector<SizeRatio> of_positions(NodeId node, size_t index, const Measure& measure) const;
  std::vector<SizeRatio> by_chance(NodeId node, const Tensor& data, double number) const;
  std::vector<SizeRatio> matching(const std::vector<SizeRatio>& candidates, double number, DType dtype) const;
  bool scales(NodeId node) const;

  Tracing& t_;
  HashMap<ValueId, Measure> measures_;
};

}  // namespace sw
