// A report as text for a person.
#pragma once

#include "report/report.h"

namespace sw {

/// The summary, if the report asks for one, and then its sections. The summary gives the interface, the requirements,
/// how much is exact, and where the rest was lost.
void write_text(const Report& report, TextWriter& out);

void write_assumptions(const Facts& facts, TextWriter& out);

}  // namespace sw
