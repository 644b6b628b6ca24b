#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <span>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "support/system/process.h"

namespace sw::os {
namespace {

/// Linux may queue a new thread behind its creator for milliseconds while another core is idle, which is as long as a
/// whole job takes. So a thread starts on any other core, and is free to move once it runs.
class Placement {
 public:
#ifdef __GLIBC__
  explicit Placement(pthread_attr_t& attributes) {
    const int own = ::sched_getcpu();
    if (own < 0 || ::sched_getaffinity(0, sizeof allowed_, &allowed_) != 0 || CPU_COUNT(&allowed_) < 2) return;
    cpu_set_t others = allowed_;
    CPU_CLR(own, &others);
    is_held_ = ::pthread_attr_setaffinity_np(&attributes, sizeof others, &others) == 0;
  }

  void release_this_thread() const {
    if (is_held_) ::sched_setaffinity(0, sizeof allowed_, &allowed_);
  }

 private:
  cpu_set_t allowed_{};
  bool is_held_ = false;
#else
  explicit Placement(pthread_attr_t& /*attributes*/) {}
  void release_this_thread() const {}
#endif
};

constexpr int kHeapBytes = 32 << 20;

struct Heap {
  void* skipped = nullptr;  ///< A block that is never touched, and ends where `room` starts.
  std::span<char> room;     ///< What its thread allocates next, if that is in huge pages.
};

struct Heaps {
  Heap main;
  Heap second;
  std::atomic<bool> awaits_second;  ///< When a thread ends, the next one inherits its heap.
};

Heaps& heaps() {
  static Heaps prepared;
  return prepared;
}

Heap start_at_huge_page() {
#if defined(__GLIBC__) && defined(MADV_HUGEPAGE)
  constexpr size_t kHugePage = size_t{2} << 20U;
  constexpr size_t kSize = kHeapBytes - kHugePage;
  // Allocating the block extends this thread's heap, and shrinking it leaves the rest for later.
  char* block = static_cast<char*>(std::malloc(kSize));
  if (!block) return {};
  const size_t gap = kHugePage - reinterpret_cast<uintptr_t>(block) % kHugePage;
  std::span<char> room(block + gap, kSize - gap);
  if (::madvise(room.data(), room.size(), MADV_HUGEPAGE) != 0) room = {};
  return {std::realloc(block, gap), room};
#else
  return {};
#endif
}

}  // namespace

std::vector<std::string> arguments(int count, const char* const* given) { return {given, given + count}; }

unsigned process_id() { return static_cast<unsigned>(::getpid()); }

bool is_terminal(std::FILE* stream) { return ::isatty(fileno(stream)) != 0; }

std::error_code write_to(std::FILE* stream, std::string_view text) {
  const bool written = std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0;
  return {written ? 0 : errno, std::generic_category()};
}

void run_beside(size_t count, FunctionRef<void()> work, FunctionRef<void()> own_work) {
  const auto start = [](void* given) -> void* {
    (*static_cast<FunctionRef<void()>*>(given))();
    return nullptr;
  };
  std::vector<pthread_t> threads(count);
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstacksize(&attributes, kStackBytes);
  const Placement placement(attributes);
  const auto placed_work = [&] {
    placement.release_this_thread();
    if (heaps().awaits_second.exchange(false)) heaps().second = start_at_huge_page();
    work();
  };
  FunctionRef<void()> job = placed_work;
  size_t started = 0;
  while (started < count && ::pthread_create(&threads[started], &attributes, start, &job) == 0) ++started;
  ::pthread_attr_destroy(&attributes);
  own_work();
  for (size_t index = 0; index < started; ++index) ::pthread_join(threads[index], nullptr);
}

void prepare_heap() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, kHeapBytes);
  mallopt(M_TRIM_THRESHOLD, 2 * kHeapBytes);
  // The heap of a second thread would grow by one system call a page.
  mallopt(M_TOP_PAD, kHeapBytes / 4);
  heaps().main = start_at_huge_page();
  heaps().awaits_second = true;
#endif
}

void back_heap([[maybe_unused]] size_t offset, [[maybe_unused]] size_t size) {
#ifdef MADV_POPULATE_WRITE
  if (const std::span<char> heap = heaps().main.room; offset + size <= heap.size())
    ::madvise(&heap[offset], size, MADV_POPULATE_WRITE);
#endif
}

void catch_signals(void (*handler)(int signal)) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGBUS, handler);
  // One that is ignored, as under `nohup`, stays so.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT})
    if (std::signal(signal, handler) == SIG_IGN) std::signal(signal, SIG_IGN);
}

void end_by(int signal, int cut_short_status) {
  if (signal == SIGBUS) {
    constexpr std::string_view kMessage = "error: a file was cut short while it was being read\n";
    [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, kMessage.data(), kMessage.size());
    std::_Exit(cut_short_status);
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void wait_for_signal() { ::pause(); }

}  // namespace sw::os
