// A memory plan, and how it stands against a budget.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "device/laid_out_graph.h"
#include "device/memory/plan.h"
#include "report/report.h"

namespace sw {

struct Maximized {
  std::string symbol;
  int64_t size = 0;
  bool is_limited_by_budget = true;  ///< If not, it is the largest that the options and the model allow.
};

struct BudgetOutcome {
  int64_t bytes = 0;
  std::optional<Maximized> maximized;
};

std::shared_ptr<const Section> plan_section(SharedLaidOutGraph deployment, Plan plan,
                                            std::optional<BudgetOutcome> budget);
bool is_plan_section(const Section& section);

}  // namespace sw
