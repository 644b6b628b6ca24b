// Analyses a model that was exported at fixed sizes as if its frozen constants had been repaired, and
// follows each freed axis through it.
//
// An axis that was exported at size 1 leaves no evidence of what may be done along it. So the trace
// fails at a node that would combine or drop the elements of such an axis.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/facts.h"
#include "analysis/inputs/premises.h"
#include "analysis/op_table.h"
#include "graph/rewriter.h"

namespace sw {

/// A change to one input of a node.
struct InputRepair {
  enum class Kind : uint8_t {
    Target,   ///< The input is the target of a Reshape, which is to give the shape `sizes`.
    Sizes,    ///< The input's elements become `sizes`.
    Stretch,  ///< The input only repeats itself on the axes where its shape becomes `sizes`.
  };
  Kind kind = Kind::Target;
  Use use;
  Exprs sizes;
};

/// A Reshape with several possible repairs.
struct Fork {
  NodeId node;
  std::vector<std::string> shapes;
};

/// Which of its shapes each fork takes, if not the first.
using Choices = std::map<NodeId, size_t>;

struct AxisTrace {
  Facts facts;
  std::vector<InputRepair> repairs;
  std::vector<Fork> forks;
  std::optional<Remark> failure;  ///< Why a node cannot take the new sizes, to follow its name.
  std::string outputs;            ///< Equal for two traces whose outputs hold their elements in the same places.
};

AxisTrace trace_axes(const Model& model, const OpTable& table, const Premises& premises, const Choices& choices);

}  // namespace sw
