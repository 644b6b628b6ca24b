// Why a tensor has its shape: for each size, the steps from the inputs and constants that made it.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/problem.h"
#include "check/causes.h"
#include "check/size_origins.h"

namespace sw {

constexpr size_t kMaxTraceSteps = 200;

struct SizeTrace {
  Place place;
  std::vector<TraceStep> steps;
};

struct Explanation {
  ValueId value;
  std::vector<SizeTrace> traces;  ///< Of each axis, and then of each tracked element.
  std::optional<Cause> cause;     ///< If the tensor is not exact.
};

/// Messages name nodes, so a node's name stands for its first result. Throws an InputError if there is no such name.
ValueId find_tensor(const Model& model, std::string_view name);

Explanation explain(const Analysis& analysis, ValueId value);

}  // namespace sw
