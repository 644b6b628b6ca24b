// A report as one HTML page that needs no other file and no network.
#pragma once

#include <string>

#include "shapewright/report.h"

namespace shapewright {

/// Whichever command made the report, the page also has the verdict of `check` and, where sizes are bounded, a plan.
std::string html_page(const Report& report);

}  // namespace shapewright
