#include "support/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "support/system/process.h"

namespace sw {

void in_parallel(size_t count, unsigned threads, FunctionRef<void(size_t)> job) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = next++; index < count; index = next++) job(index);
  };
  const size_t wanted = std::min<size_t>(threads > 0 ? threads : std::thread::hardware_concurrency(), count);
  os::run_beside(wanted > 0 ? wanted - 1 : 0, work, work);
}

void side_by_side(FunctionRef<void()> own, FunctionRef<void()> other, bool on_two_threads) {
  std::packaged_task<void()> first(own);
  std::packaged_task<void()> second(other);
  // The system may have no thread to give, or be slow to start it.
  std::atomic<bool> is_taken = false;
  const auto take_second = [&] {
    if (!is_taken.exchange(true)) second();
  };
  os::run_beside(on_two_threads ? 1 : 0, take_second, [&] {
    first();
    take_second();
  });
  first.get_future().get();
  second.get_future().get();
}

}  // namespace sw
