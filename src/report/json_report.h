// The JSON report, as docs/report.md describes it.
#pragma once

#include <string_view>

#include "report/report.h"

namespace sw {

void write_json(const Report& report, JsonWriter& json);

/// Stands in for the report of a model whose command ended with an exception.
void write_failure_json(std::string_view path, int status, std::string_view message, JsonWriter& json);

}  // namespace sw
