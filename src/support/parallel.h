// Independent jobs on several threads.
#pragma once

#include <cstddef>

#include "support/function_ref.h"

namespace sw {

/// Calls `job`, which must not throw, with each of `0..count-1`, starting them in that order. With 0 `threads` there
/// is one for each core. The caller's is one of them.
void in_parallel(size_t count, unsigned threads, FunctionRef<void(size_t)> job);

/// Calls `own` on this thread and `other` on a second one, or afterwards if there is to be only one. When both have
/// ended, it throws what `own` threw, or else what `other` did.
void side_by_side(FunctionRef<void()> own, FunctionRef<void()> other, bool on_two_threads = true);

}  // namespace sw
