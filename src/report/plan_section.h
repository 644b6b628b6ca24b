// A memory plan, and how it stands against a budget.
#pragma once

#include <memory>
#include <optional>

#include "device/laid_out_graph.h"
#include "device/memory/planner.h"
#include "report/report.h"

namespace sw {

std::shared_ptr<const Section> plan_section(SharedLaidOutGraph laid_out, Plan plan,
                                            std::optional<BudgetOutcome> budget);
bool is_plan_section(const Section& section);

}  // namespace sw
