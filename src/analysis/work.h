// What one run of a node costs, as its operator's entry counts it.
//
// Counts are those of the operator's definition and of no kernel: a product makes one multiply-accumulate for each
// output element and inner index, and each other operation on one element counts one, be it an addition or an
// exponential. Unless its rule says less, a node reads each input once and writes each output once.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <vector>

#include "analysis/node_view.h"

namespace sw {

struct OpDef;

struct Work {
  /// Of an input of which only so many elements are read.
  struct Part {
    int port = 0;
    Expr elements;
  };
  struct Runs {
    GraphId body;
    Expr times;
  };

  Expr macs;
  Expr other;              ///< Arithmetic outside products, biases included.
  bool moves_data = true;  ///< False for a node that touches no element, such as a view.
  std::vector<Part> reads;
  std::optional<int> stored;  ///< An input that it copies into a container or a variable.
  std::vector<Runs> bodies;   ///< The subgraphs that it runs. Their nodes are counted apart.
  bool is_product = false;    ///< It multiplies and accumulates, if only over empty tensors.
};

/// Thrown by a cost rule for a node that it cannot count, with the reason.
struct Uncountable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The question that a `CostRule` answers. Asking for a size that is not known throws `Uncountable`, so a rule reads
/// as a formula. A negative axis counts from the end.
struct CostQuery {
  const NodeView& node;
  std::optional<Expr> trips;  ///< Of a loop.

  const Shape& sizes(int input) const;
  Expr size(int input, int64_t axis) const;
  /// 0 for an omitted input.
  Expr count(int input) const;

  const Shape& result_sizes(int output = 0) const;
  Expr result_size(int64_t axis, int output = 0) const;
  Expr result_count(int output = 0) const { return product(result_sizes(output)); }
};

/// The answer of the entry's cost rule, or else the one that its traits imply. Throws `Uncountable` if there is none.
Work work_of(const OpDef* def, const CostQuery& query);

}  // namespace sw
