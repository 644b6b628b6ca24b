// The memory plan that the page shows.
#pragma once

#include "report/report.h"

namespace sw {

/// What `plan` finds for the default target, with no options of its own.
Report plan_memory(Problem problem);

}  // namespace sw
