#include "cli/heap.h"

#include <cstdint>
#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#endif

namespace sw::cli {

void prepare_heap() {
#ifdef __GLIBC__
  constexpr int kReserved = 32 << 20;
  constexpr uintptr_t kPage = 4096;
  mallopt(M_MMAP_THRESHOLD, kReserved);
  mallopt(M_TRIM_THRESHOLD, 2 * kReserved);

  // Allocating the block extends the heap; freeing it leaves the addresses for later allocations.
  constexpr size_t kBlock = kReserved - 2 * kPage;
  char* block = static_cast<char*>(std::malloc(kBlock));
  if (block) madvise(block + (kPage - reinterpret_cast<uintptr_t>(block) % kPage), kBlock - kPage, MADV_HUGEPAGE);
  std::free(block);
#endif
}

}  // namespace sw::cli
