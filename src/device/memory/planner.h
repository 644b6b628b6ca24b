// From a problem to its memory plan: within limits on derived sizes, and for the largest size that fits a budget.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "device/laid_out_graph.h"
#include "device/memory/plan.h"

namespace sw {

struct Maximized {
  std::string symbol;
  int64_t size = 0;
  bool is_limited_by_budget = true;  ///< If not, it is the largest that the options and the model allow.
};

struct BudgetOutcome {
  int64_t bytes = 0;
  std::optional<Maximized> maximized;
  /// A symbol that was to be maximized, with its least size, if not even that fits.
  std::optional<std::pair<std::string, int64_t>> least_size;
};

struct PlannedGraph {
  SharedLaidOutGraph laid_out;
  std::optional<Plan> plan;  ///< Absent if the model cannot run, or the bytes add up to more than int64 holds.
  std::optional<BudgetOutcome> budget;

  bool fits() const { return plan && (!budget || plan->total_bytes <= budget->bytes); }
};

PlannedGraph plan_graph(Problem problem, const shapewright::DeviceOptions& device,
                        const shapewright::PlanOptions& options);

}  // namespace sw
