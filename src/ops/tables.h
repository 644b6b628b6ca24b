// The built-in operator tables.
#pragma once

#include "analysis/op_table.h"
#include "graph/model.h"

namespace sw {

/// A new table of every built-in operator of a dialect. Callers may add their own to it.
OpTable builtin_table(Dialect dialect);

}  // namespace sw
