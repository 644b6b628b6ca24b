// What ends a call early. The message is one line that names the cause.
#pragma once

#include <stdexcept>

namespace shapewright {

/// Wrong usage, or a file that cannot be read or written.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The inputs are in order, but the job cannot be done on this model.
struct JobError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace shapewright
