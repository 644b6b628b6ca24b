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
constexpr size_t kHugePage = size_t{2} << 20U;

struct Heaps {
  void* skipped = nullptr;  ///< A block that is never touched, and ends where `main` starts.
  std::span<char> main;
  std::atomic<bool> awaits_second;  ///< When a thread ends, the next one inherits its heap.
};

Heaps& heaps() {
  static Heaps prepared;
  return prepared;
}

size_t to_huge_page(const char* from) { return kHugePage - reinterpret_cast<uintptr_t>(from) % kHugePage; }

/// Extends this thread's heap by allocating a block, whose room is for later allocations once it is given back.
std::span<char> block_in_huge_pages() {
  constexpr size_t kSize = kHeapBytes - kHugePage;
  char* block = static_cast<char*>(std::malloc(kSize));
  if (!block) return {};
#ifdef MADV_HUGEPAGE
  ::madvise(block + to_huge_page(block), kSize - to_huge_page(block), MADV_HUGEPAGE);
#endif
  return {block, kSize};
}

void back([[maybe_unused]] std::span<char> room) {
#ifdef MADV_POPULATE_WRITE
  const size_t into_page = reinterpret_cast<uintptr_t>(room.data()) % static_cast<size_t>(::sysconf(_SC_PAGESIZE));
  ::madvise(room.data() - into_page, room.size(), MADV_POPULATE_WRITE);
#endif
}

/// A second thread often needs half a huge page, and a virtual machine may take milliseconds to find one. So it starts
/// in small pages, which are much cheaper to get together than one by one.
void prepare_second_heap() {
  if (!heaps().awaits_second.exchange(false)) return;
  const std::span<char> block = block_in_huge_pages();
  if (!block.empty()) back(block.first(kHugePage * 5 / 8));
  std::free(block.data());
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
    prepare_second_heap();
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
  const std::span<char> block = block_in_huge_pages();
  if (block.empty()) return;
  const size_t gap = to_huge_page(block.data());
  heaps().main = block.subspan(gap);
  heaps().skipped = std::realloc(block.data(), gap);
  heaps().awaits_second = true;
#endif
}

void back_heap(size_t offset, size_t size) {
  if (offset + size <= heaps().main.size()) back(heaps().main.subspan(offset, size));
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
