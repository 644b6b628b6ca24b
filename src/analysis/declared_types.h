// Taking a file's declared types as facts, as `--trust-annotations` asks.
#pragma once

#include "analysis/context.h"

namespace sw {

/// Fills what `tensor` leaves unknown from what the file declares. What was derived stays.
void adopt_declared_type(Context& cx, const Annotation& declared, Tensor& tensor);

}  // namespace sw
