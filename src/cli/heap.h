// The command's heap. On a model of some thousand nodes, faulting it in page by page takes a third of the time.
#pragma once

namespace sw::cli {

/// Asks for the first megabytes of the heap in huge pages. Where that cannot be had, nothing changes.
void prepare_heap();

}  // namespace sw::cli
