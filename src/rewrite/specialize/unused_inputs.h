// Takes the inputs that nothing reads off a gear, such as the caches of a gear whose cache is empty.
#pragma once

#include "rewrite/outcome.h"

namespace sw {

/// Its warning of those inputs becomes a note that they are gone.
Outcome without_unused_inputs(Outcome gear);

}  // namespace sw
