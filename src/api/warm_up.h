// For a process that does one short job, in which first touches of memory take as long as the work itself.
#pragma once

#include <span>
#include <string>

#include "support/function_ref.h"
#include "support/system/process.h"

namespace sw {

/// Make one before anything else, on the main thread.
class WarmUp {
 public:
  /// Calls `read`, which must read the model at `path`. If that takes long enough, a second core meanwhile prepares
  /// what the analysis will need.
  void while_reading(const std::string& path, FunctionRef<void()> read) const;

 private:
  std::span<char> heap_ = os::prepare_heap();
};

}  // namespace sw
