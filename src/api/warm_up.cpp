#include "api/warm_up.h"

#include <algorithm>
#include <atomic>

#include "ops/frontend.h"
#include "support/parallel.h"
#include "support/system/file.h"

namespace sw {
namespace {

constexpr uint64_t kWorthwhileBytes = uint64_t{1} << 20U;
/// A job takes about this much heap for each byte of a file of nodes. A file of weights takes next to none.
constexpr uint64_t kHeapPerByte = 3;
constexpr uint64_t kMaxHeapBytes = uint64_t{16} << 20U;
constexpr uint64_t kMaxFileOfNodes = uint64_t{16} << 20U;

}  // namespace

void WarmUp::while_reading(const std::string& path, FunctionRef<void()> read) const {
  const uint64_t size = os::status_of(path).value_or(os::FileStatus()).size;
  if (size < kWorthwhileBytes || size > kMaxFileOfNodes) return read();

  std::atomic<bool> is_read = false;
  const auto prepare = [&] {
    if (is_read) return;
    os::prepare_heap();  // The next thread inherits it.
    builtin_table(default_frontend().dialect);
    constexpr size_t kPage = os::kHugePageBytes;
    const uint64_t end = std::min<uint64_t>({size * kHeapPerByte, kMaxHeapBytes, heap_.size()});
    for (size_t start = kPage; start + kPage <= end && !is_read; start += kPage)
      os::back_with_memory(heap_.subspan(start, kPage));
  };
  const auto read_and_tell = [&] {
    read();
    is_read = true;
  };
  side_by_side(read_and_tell, prepare);
}

}  // namespace sw
