// The sizes of real requests, from a CSV file with a column for each symbol and perhaps one named `count`.
#pragma once

#include <string>

#include "analysis/facts.h"
#include "analysis/requests.h"

namespace sw {

/// Throws an InputError that names the line at fault.
Requests read_histogram(const std::string& path, const Facts& facts);

}  // namespace sw
