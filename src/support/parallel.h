// Independent jobs on several threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <thread>
#include <vector>

#include "support/function_ref.h"

namespace sw {

/// Calls `job`, which must not throw, with each of `0..count-1`, starting them in that order. With 0 `threads` there
/// is one for each core. The caller's is one of them.
inline void in_parallel(size_t count, unsigned threads, FunctionRef<void(size_t)> job) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = next++; index < count; index = next++) job(index);
  };
  const size_t wanted = std::min<size_t>(threads > 0 ? threads : std::thread::hardware_concurrency(), count);
  std::vector<std::jthread> helpers;
  while (helpers.size() + 1 < wanted) helpers.emplace_back(work);
  work();
}

}  // namespace sw
