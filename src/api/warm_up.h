// For a process that does one short job, in which first touches of memory and code take as long as the work itself.
#pragma once

#include <string>

#include "support/function_ref.h"

namespace sw {

/// Calls `read`, which must read the model at `path`. If that takes long enough, a second core meanwhile prepares what
/// the analysis will need.
void warm_up_while(const std::string& path, FunctionRef<void()> read);

}  // namespace sw
